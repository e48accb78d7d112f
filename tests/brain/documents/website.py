"""A web server of our own, on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Website:
    def __init__(self, address="127.0.0.1"):
        self.pages, self.requests = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.headers["Host"].partition(":")[0], self.path))
                usual = site.pages.get(self.path, (404, {}, b""))
                status, headers, body = site.pages.get((self.path, self.headers["Accept"]), usual)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    for chunk in body() if callable(body) else [body]:
                        self.wfile.write(chunk)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer((address, 0), Handler)
        self.address, self.port = address, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def serve(self, path, body=b"", type="text/html", status=200, accept=None, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self.pages[(path, accept) if accept else path] = (
            status,
            {"Content-Type": type, **named},
            body.encode() if isinstance(body, str) else body,
        )
        return self.url(path)

    def url(self, path, host=None):
        return f"http://{host or self.address}:{self.port}{path}"

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
