"""Serve a scripted model on loopback while one command runs: `python scripted_model.py FOLDER COMMAND…`.

It speaks the streaming protocols of Claude Code, Codex and Gemini CLI. FOLDER/script.json lists the answers, each a
text or {"tool", "input"}, and every request is added to FOLDER/requests.jsonl.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 18080
"""Always free, because each run has a network of its own."""


def chunks(text):
    third = len(text) // 3
    return [text[:third], text[third : 2 * third], text[2 * third :]]


def anthropic_events(step, name):
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    if isinstance(step, str):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        deltas = [{"type": "text_delta", "text": text} for text in chunks(step)]
    else:
        block, stop = (
            {"type": "tool_use", "id": f"toolu_{name}", "name": step["tool"], "input": {}},
            "tool_use",
        )
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(step["input"])}]
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield from ({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def openai_events(step, name):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step["tool"], "input": step["input"]}
    else:
        item = {"type": "function_call", "call_id": name, "name": step["tool"]}
        item |= {"arguments": json.dumps(step["input"]), "namespace": step.get("namespace")}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "item": {**item, "id": f"item_{name}"}}
    yield {"type": "response.completed", "response": {"id": name, "usage": usage}}


def gemini_events(step, _name):
    if isinstance(step, str):
        parts = [{"text": text} for text in chunks(step)]
    else:
        parts = [{"functionCall": {"name": step["tool"], "args": step["input"]}}]
    for part in parts:
        ending = {"finishReason": "STOP"} if part is parts[-1] else {}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, **ending}]}


PROTOCOLS = {
    "/v1/messages": anthropic_events,
    "/responses": openai_events,
    ":streamGenerateContent": gemini_events,
}


def serve(folder):
    script = json.loads((folder / "script.json").read_text())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            events = next((events for end, events in PROTOCOLS.items() if path.endswith(end)), None)
            if events is None:
                return self.send_error(404)
            with open(folder / "requests.jsonl", "a") as log:
                log.write(json.dumps(request) + "\n")
            # A request without tools may be the client's own, for a title, and uses up no answer.
            has_tools = request.get("tools") or '"additional_tools"' in json.dumps(request)
            step = script.pop(0) if has_tools and len(script) > 1 else script[-1]
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(step, uuid.uuid4().hex):
                kind = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
    sys.exit(subprocess.call(sys.argv[2:]))
