"""The HTTP side of the stand-in for GitHub: routes, pages, token permissions and faults, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from end_to_end.github import description

HOST = "github.localhost"  # the one host that gh speaks plain HTTP to
NAME = "acme/app"
ROUTES = []


def route(method, path, needs, paged=None):
    """`needs` is the permission that a workflow's token must have. `paged` is the list's key, or "" for a bare one."""

    def register(handler):
        pattern = re.sub(r"\{\w+\}", "([^/]+)", f"/repos/{NAME}{path}" if path != "/graphql" else path)
        ROUTES.append((method, re.compile(pattern), path, needs, paged, handler))
        return handler

    return register


class Server:
    page_size = 100
    is_fine_grained = False  # such a token has no permission for checks

    def __init__(self):
        self.calls, self.problems, self.faults, self.lock = [], [], [], threading.RLock()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16) + 2):
                    sent += self.rfile.read(size)[:-2]
                    if size == 2:
                        break
                with stand_in.lock:
                    answer = stand_in.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
                if answer:
                    status, reply, headers = answer
                    text = isinstance(reply, str)
                    data = reply.encode() if text else json.dumps(reply).encode()
                    self.send_response(status)
                    kind = "text/plain" if text else "application/json; charset=utf-8"
                    for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = serve

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.http.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def env(self):
        """With the stand-in as its proxy, gh can reach nothing else."""
        proxy = f"http://127.0.0.1:{self.http.server_port}"
        return {
            "GH_HOST": HOST,
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "NO_PROXY": "127.0.0.1",
            "DO_NOT_TRACK": "1",
        }

    def close(self):
        self.http.shutdown()
        self.http.server_close()

    def fail(self, method, ending, how):
        """Once, `how` is the answer. Or it is "lose reply" or "lose request", and the connection just closes."""
        self.faults.append((method, ending, how))

    def count(self, method, ending):
        return sum(call[0] == method and call[1].endswith(ending) for call in self.calls)

    def answer(self, method, url, headers, body):
        parts = urlsplit(url)
        if parts.path.startswith("/logs/"):
            return 200, self.logs[int(parts.path.removeprefix("/logs/"))], {}
        self.calls.append((method, parts.path, body))
        fault = next((f for f in self.faults if f[0] == method and parts.path.endswith(f[1])), None)
        if fault:
            self.faults.remove(fault)
            if fault[2] != "lose reply":
                return None if fault[2] == "lose request" else fault[2]
        answer = self._route(method, parts, headers.get("Authorization", ""), body)
        return None if fault else answer

    def _route(self, method, parts, token, body):
        if not token:
            return 401, {"message": "Requires authentication"}, {}
        query = dict(parse_qsl(parts.query))
        for verb, pattern, path, needs, paged, handler in ROUTES:
            if verb != method or not (match := pattern.fullmatch(parts.path)):
                continue
            self.user = "github-actions[bot]" if "job:" in token else "dev"
            if "job:" in token and needs and not re.search(needs.replace("=read", "=(read|write)"), token):
                self.problems.append(f"{method} {path} needs {needs}")
                return 403, {"message": "Resource not accessible by integration"}, {}
            if self.is_fine_grained and needs.startswith("checks="):
                return 403, {"message": "Resource not accessible by personal access token"}, {}
            status, reply = handler(self, query if body is None else body, *map(unquote, match.groups()))
            headers = {"Location": reply} if status == 302 else {}
            if paged is not None:
                reply, headers = self._page(parts, query, reply, paged)
            if path != "/graphql":
                template = "/repos/{owner}/{repo}" + path
                self.problems += description.problems(method, template, query, body, status, reply)
            return status, reply, headers
        self.problems.append(f"{method} {parts.path} has no route")
        return 404, {"message": "Not Found"}, {}

    def _page(self, parts, query, items, key):
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        link = f'<http://api.{HOST}{parts.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        shown = items[(page - 1) * size : page * size]
        reply = {"total_count": len(items), key: shown} if key else shown
        return reply, {"Link": link} if page * size < len(items) else {}
