"""Parse a script with tree-sitter, and straighten the places where its tree differs from the shell's reading."""

from __future__ import annotations

from harness.guard.limits import MAX_BYTES, MAX_CODE_BYTES, TooComplex
from harness.guard.shell import grammar
from harness.guard.shell.grammar import Node
from harness.guard.shell.masking import Masked

REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")
SUBSTITUTIONS = ("command_substitution", "process_substitution")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="replace")


class Script:
    def __init__(self, text: str) -> None:
        source = encode(text)
        if len(source) > MAX_BYTES:
            raise TooComplex(f"is longer than {MAX_BYTES:,} bytes")
        masked = Masked(source)
        self.source, self.heredocs, self.backquoted = source, masked.heredocs, masked.backquoted
        if not masked.scan(MAX_CODE_BYTES):
            raise TooComplex(f"holds more than {MAX_CODE_BYTES:,} bytes outside heredocs")
        self.root = grammar.parse(bytes(masked.text) + b"\n")

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return decode(self.source[start:end])

    def words(self, nodes: list[Node]) -> list[list[Node]]:
        """Group the nodes that touch, since the grammar splits some words in two."""
        words: list[list[Node]] = []
        for node in nodes:
            if words and self.source[words[-1][-1].end_byte : node.start_byte] in (b"", b"\\\n"):
                words[-1].append(node)
            else:
                words.append([node])
        return words


class Stage:
    """One command of a pipeline, with the redirects that belong to it."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.redirects: list[Node] = [child for child in node.children if child.type in REDIRECTS]
        self.negated = False

    def word_nodes(self, script: Script) -> list[Node]:
        """A simple command's name and arguments. The grammar files those after a redirect under the redirect."""
        nodes = [node for node in self.node.children if node.type not in (*REDIRECTS, "variable_assignment", "comment")]
        for redirect in self.redirects:
            nodes += [node for word in script.words(targets(redirect))[1:] for node in word]
        return sorted((node for node in nodes if node.end_byte > node.start_byte), key=lambda node: node.start_byte)


def targets(redirect: Node) -> list[Node]:
    return [node for node in redirect.named_children if node.type not in ("file_descriptor", "comment")]


def pipelines(node: Node) -> list[tuple[str, list[Stage]]]:
    """A statement as pipelines, each with the `&&` or `||` before it.

    The grammar reads `a && b >f | c` as `((a && b) >f) | c`, so its grouping is dropped and made again.
    """
    found: list[tuple[str, list[Stage]]] = [("", [])]
    pending, negated = [node], False
    while pending:
        item = pending.pop()
        stages = found[-1][1]
        if item.type in ("list", "pipeline", "negated_command") or (
            item.type == "redirected_statement" and item.children[0].type not in REDIRECTS
        ):
            pending += reversed(item.children)
        elif item.type in ("&&", "||"):
            found.append((item.type, []))
        elif item.type == "!":
            negated = True
        elif item.type in REDIRECTS and stages:
            stages[-1].redirects.append(item)
        elif item.is_named and item.type != "comment":
            stages.append(Stage(item))
            stages[-1].negated, negated = negated, False
    return [(operator, stages) for operator, stages in found if stages]
