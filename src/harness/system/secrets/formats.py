"""The one detector: finds credentials in text. Nothing is ever sent to a service to verify one.

Only formats that are credentials and nothing else can fail a commit. Guessing by entropy or by a variable's name
would reject honest work, and is left to the security reviewer.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    value: str
    offset: int


class _Format(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # every match holds one of these, which spares most texts the pattern
    pattern: str  # the secret is its group `value`, or else all of it


# The parts of a key, in a file of its own or in a program's strings.
_GAP = r"""(?:\\[rn]|[\s"'`+,])"""
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*(?=[\n\\])"
_BASE64 = "[A-Za-z0-9+/]"
_URL_CHARACTER = r"[\w.~%+!-]"
_CERTAIN = (
    _Format("Anthropic API Key", ("sk-ant-",), r"sk-ant-[a-z]+\d\d-[\w-]{40,}"),
    _Format("AWS Access Key", ("AKIA", "ASIA", "ABIA", "ACCA"), r"A(?<!\wA)(?:KIA|SIA|BIA|CCA)[0-9A-Z]{16}\b"),
    _Format(
        "AWS Secret Key",
        ("aws", "AWS", "Aws"),
        r"[aA](?:ws|WS)(?i:.{0,20}?(?:key|secret|pass|pwd|token)).{0,20}?(?<![\w+/])"
        rf"(?={_BASE64}{{0,39}}[A-Z])(?={_BASE64}{{0,39}}\d)(?P<value>{_BASE64}{{40}})(?![\w+/])",
    ),
    _Format("Azure Storage Key", ("AccountKey=",), rf"AccountKey=(?P<value>{_BASE64}{{86}}==)"),
    _Format("Discord Bot Token", (".",), r"[MNO](?<![\w-].)[\w-]{23,25}\.[\w-]{6}\.(?=[\w-]{0,37}\d)[\w-]{27,38}"),
    _Format("GitHub Token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]\w{35,}"),
    _Format("GitHub Token", ("github_pat_",), r"github_pat_\w{82}"),
    _Format("GitLab Token", ("glpat-",), r"glpat-[\w-]{20,}"),
    _Format("Google OAuth Secret", ("GOCSPX-",), r"GOCSPX-[\w-]{28}"),
    _Format("npm Token", ("npm_",), r"npm_[A-Za-z0-9]{36}"),
    _Format(
        "npm Token",
        ("_authToken", "NPM_TOKEN"),
        r"(?:_authToken|NPM_TOKEN)\W{1,5}(?:NpmToken\.)?(?P<value>[0-9a-f]{8}-[0-9a-f-]{27})",
    ),
    _Format("OpenAI API Key", ("T3BlbkFJ",), r"sk-[\w-]{20,200}T3BlbkFJ[\w-]{20,}"),
    # A password with letters and digits, for a host with a public name.
    _Format(
        "Password in a URL",
        ("://",),
        rf"://[\w.%-]{{0,64}}:(?={_URL_CHARACTER}{{0,99}}\d)(?={_URL_CHARACTER}{{0,99}}[A-Za-z])"
        rf"(?P<value>{_URL_CHARACTER}{{12,100}})@"
        r"(?=(?![\w.-]*(?:example|localhost|\.test\b|\.local\b|\.invalid\b))(?:[\w-]+\.)+[a-z]{2,})",
    ),
    _Format(
        "Private Key",
        ("PRIVATE KEY",),
        rf"PRIVATE KEY(?: BLOCK)?-----(?:{_GAP}|{_HEADER}){{1,80}}{_BASE64}{{40,}}(?:{_GAP}+{_BASE64}{{16,}})*",
    ),
    _Format("PyPI Token", ("pypi-AgE",), r"pypi-AgEIcHlwaS5vcmc[\w-]{50,}"),
    _Format("SendGrid API Key", ("SG.",), r"SG\.[\w-]{22}\.[\w-]{43}"),
    _Format("Slack Token", ("xox",), r"xox[abposr]-(?:\d{1,20}-){1,4}[A-Za-z0-9]{10,}"),
    _Format("Slack Webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/T\w+/B\w+/(?P<value>\w{16,})"),
    _Format("Square OAuth Secret", ("sq0csp-",), r"sq0csp-[\w-]{43}"),
    _Format("Stripe Access Key", ("k_live_",), r"[rs]k_live_[A-Za-z0-9]{24,}"),
)
# Honest tests are full of these. In a program's output they are likely to be real.
_LIKELY = (
    _Format("Password in a URL", ("://",), r"://[^\s/:@]{0,100}:(?=[^\s/@]{0,99}\d)(?P<value>[^\s/@${<\[]{8,200})@"),
    _Format(
        "Authorization Header",
        ("Bearer ", "bearer ", "Basic ", "basic ", "ation: token "),
        r"(?:[Bb]earer|[Bb]asic|ation: token) (?=[\w.~+/-]{0,99}\d)(?P<value>[\w.~+/-]{20,}=*)",
    ),
)
_PLACEHOLDER = r"[xX]{8}|0{12}|EXAMPLE"


def find(text: str, known: Mapping[str, str]) -> Iterator[Secret]:
    """What no commit may hold. `known` maps values that are secret in this repository to what they are called."""
    yield from _matches(text, _CERTAIN)
    for value, name in known.items():
        if (offset := text.find(value)) >= 0:
            yield Secret(name, value, offset)


def find_likely(text: str) -> Iterator[Secret]:
    """What is masked, where a mistake costs less than it does in a verdict."""
    return _matches(text, _CERTAIN + _LIKELY)


def _matches(text: str, formats: tuple[_Format, ...]) -> Iterator[Secret]:
    if len(text) < 14:  # no format is shorter
        return
    for kind, hints, pattern in formats:
        if not any(map(text.__contains__, hints)):
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            group = "value" if match.groupdict() else 0
            if not re.search(_PLACEHOLDER, match[group]):
                yield Secret(kind, match[group], match.start(group))
