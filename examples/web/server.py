"""A shopping list. Each visitor has a list of their own, kept in memory."""

import json
import os
import uuid
from collections import defaultdict
from functools import partial
from http.cookies import SimpleCookie
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LISTS = defaultdict(list)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/api/items":
            self.answer(self.visitor())
        else:
            super().do_GET()

    def do_POST(self):
        visitor = self.visitor()
        title = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["title"].strip()
        if not title:
            self.answer(visitor, 422, "Give the item a title")
            return
        LISTS[visitor].append(title)
        self.answer(visitor, 201)

    def do_DELETE(self):
        visitor = self.visitor()
        del LISTS[visitor][int(self.path.rpartition("/")[2])]
        self.answer(visitor)

    def visitor(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("visitor")
        return cookie.value if cookie else uuid.uuid4().hex

    def answer(self, visitor, status=200, error=None):
        body = json.dumps({"items": LISTS[visitor], "error": error}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", f"visitor={visitor}; Path=/; HttpOnly; SameSite=Strict")
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    handler = partial(Handler, directory=Path(__file__).with_name("web"))
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), handler).serve_forever()
