"""Serves the pages beside it, with a few answers that misbehave and one account."""

import os
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

TOKEN = "token-0123456789abcdef"


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/status/"):
            self.page("Status page", int(self.path[8:11]))
        elif self.path == "/slow-failure":
            time.sleep(0.3)
            self.page("Too late", 500)
        elif self.path == "/streamed":
            self.page(f"<p>{'Stock ' * 400}<p>Sold ")
            time.sleep(0.7)
            self.wfile.write(b"out")
        elif self.path == "/dropped":
            self.close_connection = True
        elif self.path == "/fallback.png":
            self.page("The app's own page")
        elif self.path == "/cached.js":
            self.page("", **{"Content-Type": "text/javascript", "Cache-Control": "max-age=999"})
        elif self.path == "/redirect":
            self.page("", 302, Location="/other.html")
        elif self.path == "/account":
            known = TOKEN in self.headers.get("Cookie", "")
            stored = "<script>document.write('Theme ' + localStorage.theme + ' ' + sessionStorage.size)</script>"
            self.page(f"<p>Welcome back</p><p>{TOKEN}</p>{stored}" if known else "Please sign in")
        else:
            super().do_GET()

    def do_POST(self):
        if self.path == "/goodbye":
            time.sleep(0.3)
            self.page("", **{"Set-Cookie": "late=1"})
            return
        (password,) = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["password"]
        print("sign-in with", password)
        with open(os.environ["SIGN_INS"], "a") as log:
            log.write("sign-in\n")
        if password == os.environ["RIGHT_PASSWORD"]:
            self.page("", 303, Location="/account", **{"Set-Cookie": f"session={TOKEN}; HttpOnly"})
        else:
            self.page(f"<p>{password} is wrong</p>")

    def page(self, text, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
