"""Datasette in this process, asked synchronously."""

import asyncio
from pathlib import Path

import httpx
from datasette.app import Datasette
from datasette.utils.asgi import Request

from datasette_trace_index.web import server

HERE = "http://127.0.0.1:8001"
IS_DATASETTE_1 = hasattr(Datasette, "allowed")


class Site:
    """`Site(index).get("/-/traces")`: paths follow the first database's own.

    `rules` are `allow` blocks and `plugins`, wherever this Datasette wants them.
    """

    def __init__(self, *files, rules=None, **options):
        if rules:
            options["config" if IS_DATASETTE_1 else "metadata"] = rules
        self.datasette = Datasette([str(file) for file in files], **options)
        self.name = Path([*files, *options.get("immutables", ())][0]).stem
        asyncio.run(self.datasette.invoke_startup())

    def get(self, path, **options):
        return self.follow(self.datasette.urls.database(self.name) + path, **options)

    def follow(self, url, *, actor=None, follow_redirects=True, **options):
        """A link as a page gives it."""
        if actor:
            options["cookies"] = {"ds_actor": self.datasette.sign({"a": actor}, "actor")}
        request = self.datasette.client.request(
            "GET", url, avoid_path_rewrites=True, follow_redirects=follow_redirects, **options
        )
        return asyncio.run(request)

    def render(self, template, **values):
        """As another plugin's page would."""
        request = Request.fake("/")
        request.scope["csrftoken"] = lambda: ""
        return asyncio.run(self.datasette.render_template(template, values, request=request))

    def json(self, path, **options):
        response = self.get(path, **options)
        assert response.status_code == 200, response.text
        return response.json()


def with_token(index, method, path, *, headers=None, token="cookie", is_snapshot=False, data=None):
    """A request to `trace-index serve`."""
    app, gate = server.application(server.Site(index.path, None, is_snapshot, None, [], []), 8001)
    tokens = {
        "cookie": {"cookie": f"trace_index_token_8001={gate.token}"},
        "header": {"authorization": f"Bearer {gate.token}"},
        None: {},
    }

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=HERE) as browser:
            url = f"/{index.path.stem}{path}"
            return await browser.request(method, url, headers=tokens[token] | (headers or {}), data=data)

    return asyncio.run(ask())
