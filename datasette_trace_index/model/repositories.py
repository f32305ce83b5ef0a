"""One name for a repository, whichever address it was cloned from."""

import re

# `scheme://user:password@host:port/path`, `user@host:path` or `host/path`. A password may hold any character.
_ADDRESS = re.compile(
    r"(?:[a-z][a-z+]*://(?:.*@)?(?P<host>[\w.-]+)(?::\d*)?/|(?:.*@)?(?P<short>[\w.-]{2,}):/?(?!/)|(?P<bare>\w[\w-]*\.[\w.-]+)/)"
    r"(?P<path>[^?#\\]+)(?:[?#].*)?",
    re.DOTALL,
)
_OWNER_AND_NAME = re.compile(r"[\w-]+/[\w.-]+")
# Hosts that take SSH under another name.
_SAME_HOST = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "ssh.dev.azure.com": "dev.azure.com",
}
_MAX_LENGTH = 2000


def repository_key(address: str) -> str | None:
    """`host/owner/name` in lower case, with no credentials. None for a remote that is only a local folder."""
    address = address[:_MAX_LENGTH].strip().lower()
    if _OWNER_AND_NAME.fullmatch(address):
        address = f"github.com/{address}"  # as GitHub's own tools write it
    if not (found := _ADDRESS.fullmatch(address)):
        return None
    host = (found["host"] or found["short"] or found["bare"]).removeprefix("www.")
    host, path = _SAME_HOST.get(host, host), found["path"].strip("/").removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}" if path else None
