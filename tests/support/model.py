"""A scripted model on loopback.

Each conversation is played by a generator. It yields a reply (text, a tool call, a list of calls or an
ApiError) and is sent what comes back. `cast(opening)` chooses the generator for a new conversation.
"""

import json
import re
import threading
import traceback
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class ApiError:
    status: int
    kind: str
    message: str = "scripted error"


@dataclass
class Opening:
    system: str
    prompt: str
    model: str
    effort: str | None


@dataclass
class Heard:
    """The results of the last reply's tool calls, and any other text that came with them."""

    results: list = field(default_factory=list)
    failed: bool = False
    said: str = ""

    @property
    def text(self):
        return "\n".join(self.results)


def tool(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def bash(command, **arguments):
    return tool("Bash", command=command, **arguments)


def text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content or [])


class Model:
    def __init__(self, cast):
        self.cast = cast
        self.actors = {}  # the mark on a reply -> the generator that made it
        self.errors = []
        self.heard = []
        self.requests = []  # the conversation, the body and the reply of each
        self.first = None  # the first request that offers tools
        self.usage = {"input_tokens": 1000}  # of each answer
        self.stand_ins = {}  # the model that is asked -> the one that answers

    def answer(self, body):
        if not body.get("tools"):
            return [{"type": "text", "text": "ok"}]
        self.first = self.first or body
        messages = body["messages"]
        last = max((n for n, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        marks = re.findall(r"mark[0-9a-f]{16}", json.dumps(messages[last])) if last >= 0 else []
        actor = self.actors.get(marks[-1]) if marks else None
        heard = self.hear(messages[last + 1 :])
        try:
            if actor:
                reply = actor.send(heard)
            else:
                effort = body.get("output_config", {}).get("effort")
                actor = self.cast(Opening(text_of(body.get("system")), heard.said, body["model"], effort))
                reply = next(actor)
        except StopIteration:
            reply = "done"
        except BaseException:
            self.errors.append(traceback.format_exc())
            reply = "the script failed"
        self.requests.append((actor, body, reply))
        return reply if isinstance(reply, ApiError) else [self.mark(actor, block) for block in as_list(reply)]

    def hear(self, messages):
        blocks = [block for message in messages for block in as_list(message["content"])]
        results = [block for block in blocks if block["type"] == "tool_result"]
        failed = any(block.get("is_error") for block in results)
        heard = Heard([text_of(block.get("content")) for block in results], failed, text_of(blocks))
        self.heard.append(heard)
        return heard

    def mark(self, actor, block):
        mark = f"mark{uuid.uuid4().hex[:16]}"
        self.actors[mark] = actor
        return {**block, "text": f"{block['text']} {mark}"} if "text" in block else {**block, "id": f"toolu_{mark}"}


def as_list(content):
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content if isinstance(content, list) else [content]


def stream(model_name, blocks, usage):
    """The server-sent events of one message, with 100 tokens out."""
    usage = {**usage, "output_tokens": 0}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model_name}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 100}}
    yield {"type": "message_stop"}


@contextmanager
def serve(model):
    """Yields the base URL, and fails afterwards if a script did."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            known = self.path.partition("?")[0] == "/v1/messages"
            reply = model.answer(body) if known else ApiError(404, "not_found_error")
            if isinstance(reply, ApiError):
                error = {"type": "error", "error": {"type": reply.kind, "message": reply.message}}
                self.send(reply.status, "application/json", json.dumps(error))
            else:
                events = stream(model.stand_ins.get(body["model"], body["model"]), reply, model.usage)
                frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
                self.send(200, "text/event-stream", "".join(frames))

        def send(self, status, content_type, text):
            data = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            assert not model.errors, "\n".join(model.errors)
