"""A scripted Claude on loopback, for the real SDK to talk to."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    """An answer with its stop reason. `content` is text, or a value to send as JSON."""

    content: object
    stop_reason: str = "end_turn"
    input_tokens: int = 100
    output_tokens: int = 20


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    code: str | None = None


class ScriptedClaude:
    """Answers with the items given to `will`, in order, and then with the one given to `always`.

    An item is a `Say`, a `Fail`, a value to send as JSON, or a function from the request's body to one of those.
    """

    def __init__(self):
        self.requests, self._script, self._default = [], [], Fail(400, "the script has run out")
        self.headers = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {
            "ANTHROPIC_API_KEY": "dummy",
            "NIGHTCLERK_CLAUDE__BASE_URL": self.url,
            "NIGHTCLERK_CLAUDE__ENABLED": "true",
        }
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def will(self, *items):
        self._script += items

    def always(self, item):
        self._default = item

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.requests.append(request)
        item = self._script.pop(0) if self._script else self._default
        item = item(request) if callable(item) else item
        if isinstance(item, Fail):
            error = {"type": "api_error", "message": item.message}
            details = {"details": {"error_code": item.code}} if item.code else {}
            return item.status, {"type": "error", "error": error | details}
        say = item if isinstance(item, Say) else Say(item)
        text = say.content if isinstance(say.content, str) else json.dumps(say.content)
        return 200, {
            "id": "msg_scripted",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [{"type": "text", "text": text}],
            "stop_reason": say.stop_reason,
            "usage": {"input_tokens": say.input_tokens, "output_tokens": say.output_tokens},
        }

    def _handler(self):
        answer, headers = self._answer, self.headers

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                headers.append(str(self.headers))
                status, body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                data = json.dumps(body).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("retry-after", "0")
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *arguments):
                pass

        return Handler


def text_of(request):
    """All the text that a request showed the model."""
    blocks = [*request["system"], *(block for message in request["messages"] for block in message["content"])]
    return "\n".join(block.get("text", "") for block in blocks)
