"""Find credentials in text, with the patterns of detect-secrets. Nothing is ever sent to a service to verify it.

Only formats that are credentials and nothing else are used. Guessing by entropy or by a variable's name would
reject honest work, and is left to the security reviewer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.npm import NpmDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector

_DETECTORS = (
    AWSKeyDetector(),
    DiscordBotTokenDetector(),
    GitHubTokenDetector(),
    NpmDetector(),
    SendGridDetector(),
    SlackDetector(),
    SquareOAuthDetector(),
    StripeDetector(),
)
# The parts of a key, in a file of its own or in a program's strings.
_GAP = r"""(?:\\[rn]|[\s"'`+,])"""
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*(?=[\n\\])"
_BASE64 = "[A-Za-z0-9+/]"
# Formats that the library lacks, or finds only by reading files from disk.
_MORE = {
    "Anthropic API Key": r"sk-ant-[a-z]+\d\d-[\w-]{40,}",
    "OpenAI API Key": r"sk-[\w-]{20,200}T3BlbkFJ[\w-]{20,}",
    "GitHub Token": r"github_pat_\w{82}",
    "GitLab Token": r"glpat-[\w-]{20,}",
    "Google OAuth Secret": r"GOCSPX-[\w-]{28}",
    "PyPI Token": r"pypi-AgEIcHlwaS5vcmc[\w-]{50,}",
    "Azure Storage Key": r"AccountKey=[A-Za-z0-9+/]{86}==",
    "Private Key": rf"PRIVATE KEY(?: BLOCK)?-----(?:{_GAP}|{_HEADER}){{1,80}}{_BASE64}{{40,}}"
    rf"(?:{_GAP}+{_BASE64}{{16,}})*",
    # A password with letters and digits, for a host with a public name.
    "Password in a URL": r"://[\w.%-]{1,64}:(?=[\w.~%+!-]{0,99}\d)(?=[\w.~%+!-]{0,99}[A-Za-z])[\w.~%+!-]{12,100}@"
    r"(?![\w.-]*(?:example|localhost|\.test\b|\.local\b|\.invalid\b))(?:[\w-]+\.)+[a-z]{2,}",
}
_PATTERNS = [(detector.secret_type, pattern) for detector in _DETECTORS for pattern in detector.denylist]
_PATTERNS += [(kind, re.compile(pattern, re.ASCII)) for kind, pattern in _MORE.items()]
_PLACEHOLDER = re.compile(r"[xX]{8}|0{12}")


@dataclass(frozen=True)
class Secret:
    kind: str
    value: str
    offset: int


def find(text: str, known: Mapping[str, str]) -> Iterator[Secret]:
    """`known` maps values that are secret in this repository to what they are called."""
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(text):
            if not _PLACEHOLDER.search(match[0]):
                yield Secret(kind, match[0], match.start())
    for value, name in known.items():
        if (offset := text.find(value)) >= 0:
            yield Secret(name, value, offset)
