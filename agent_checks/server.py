"""Serves the scripted model over HTTP, on loopback."""

import json
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import BinaryIO
from urllib.parse import urlsplit

from .model import ScriptedModel
from .protocols import anthropic_messages, gemini_content, openai_chat, openai_responses
from .protocols.wire import Json, Protocol

HOST, PORT = "127.0.0.1", 8750
URL = f"http://{HOST}:{PORT}"
_BY_END_OF_PATH: dict[str, Protocol] = {
    "/messages": anthropic_messages,
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    ":generateContent": gemini_content,
    ":streamGenerateContent": gemini_content,
}


class ModelServer(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel, request_log: BinaryIO) -> None:
        super().__init__((HOST, PORT), _Handler)
        self.model, self.request_log = model, request_log


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_GET(self) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        path = urlsplit(self.path).path
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        protocol = next((each for end, each in _BY_END_OF_PATH.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.server.request_log.write(content + b"\n")
        request = protocol.read(path, json.loads(content))
        encoded = protocol.write(request, self.server.model.reply(request))
        if request.is_streamed:
            self._send("text/event-stream", "".join(map(_event, encoded.events)))
        else:
            self._send("application/json", json.dumps(encoded.whole))

    def log_message(self, format: str, *args: object) -> None:
        """The request log says more."""

    def _send(self, content_type: str, text: str) -> None:
        content = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def _event(data: Json) -> str:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
