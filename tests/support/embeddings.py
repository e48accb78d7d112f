"""An OpenAI-style embeddings endpoint on loopback. A text's vector is the sum of a fixed one for each word."""

import json
import re
import threading
import uuid
import zlib
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


@cache
def _word_vector(word, seed, dimensions):
    return np.random.default_rng([seed, zlib.crc32(word.encode())]).standard_normal(dimensions, np.float32)


class WordEmbeddings:
    def __init__(self, dimensions=384):
        self.dimensions = dimensions
        self.seed = 0  # Another seed is another model.
        self.texts = []
        self.answer = None  # A function of the texts that gives (status, body) to answer with, or None.
        self.headers = {}
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
                outer.headers = self.headers
                status, body = (outer.answer and outer.answer(texts)) or (200, outer._embed(texts))
                data = json.dumps(body).encode()
                self.send_response(status if self.path.endswith("/v1/embeddings") else 404)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client that was killed.
        self.url = f"http://127.0.0.1:{self._server.server_port}/{uuid.uuid4().hex}/v1"

    def vector(self, text):
        words = set(re.findall(r"\w+", text.lower())) or {""}
        return np.sum([_word_vector(word, self.seed, self.dimensions) for word in sorted(words)], axis=0)

    def _embed(self, texts):
        self.texts += texts
        vectors = (np.rint(100 * self.vector(text)).astype(int).tolist() for text in texts)
        return {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
