"""Which of a page's requests failed, when no step and no setting expected that."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from harness.gates.browser.scenarios import Step
from harness.system.record import Json

# Browsers ask for these of their own accord.
ALWAYS_IGNORED = ("/favicon.ico", "/apple-touch-icon*", "/.well-known/*")
REMEMBERED = 250  # a page lists no more of its finished requests than this


def fits(pattern: str, url: str) -> bool:
    """A pattern that starts with '/' is a whole path, and any other is part of the address. `*` is anything."""
    literal = unquote(pattern).replace("[", "[[]").replace("?", "[?]")
    if not pattern.startswith("/"):
        return fnmatchcase(unquote(url), f"*{literal}*")
    parts = urlsplit(url)
    query = f"?{parts.query}" if "?" in pattern.partition("#")[0] else ""
    fragment = f"#{parts.fragment}" if "#" in pattern else ""
    return fnmatchcase(unquote(parts.path + query + fragment), literal)


def is_at(pattern: str, url: str, app: str) -> bool:
    """Whether a browser at `url` is on the page that a `see_url` step names. `app` is the application's address."""
    if not pattern.startswith("/"):
        # In whole words, and in the query only if it asks for one: `done` is not in /sign-in?next=done.
        address = url if re.search("[?=#]", pattern) else page_of(url)
        words = ".*".join(map(re.escape, unquote(pattern).split("*")))
        start, end = (r"\b" if letter.isalnum() else "" for letter in (pattern[0], pattern[-1]))
        return bool(re.search(start + words + end, unquote(address)))
    if urlsplit(url).netloc != urlsplit(app).netloc:
        return False
    if "#" not in pattern and "*" not in pattern and page_of(url) != without_query(url):
        return False
    return fits(pattern, url.removeprefix(app)) or fits(pattern, url)


def page_of(url: str) -> str:
    """The address without its query, and with its fragment only if that is a route, as in /#/cart."""
    route = re.search(r"#!?/[^?]+", url)
    return without_query(url) + (route[0] if route else "")


def other_answer(pages: list[Json], url: str, status: int) -> str:
    """Empty if `url` itself gave this status. `pages` are the documents that opening it asked for, frames included."""
    own = [each for each in pages if each["requestId"] == pages[0]["requestId"]]
    if not own or not own[-1].get("status"):
        return "it answered nothing"
    asked, reached = (unquote(urlsplit(each).path).rstrip("/") for each in (url, own[-1]["url"]))
    if asked != reached:
        return f"it redirected to {reached or '/'}"
    return "" if own[-1]["status"] == status else f"it answered {own[-1]['status']}"


def ignored(url: str, patterns: Iterable[str]) -> bool:
    return any(fits(pattern, url) for pattern in (*ALWAYS_IGNORED, *patterns))


def in_flight(requests: list[Json], finished: list[str]) -> list[Json]:
    """The page knows which have ended. To the driver a dropped one is under way, and a streamed one is over."""
    start = max((number for number, each in enumerate(requests) if each["resourceType"] == "Document"), default=0)
    asked = {each["requestId"]: each["url"] for each in reversed(requests[start:])}  # before any redirect
    unfinished = Counter(asked.values()) - Counter(finished)
    may_stream = ("Fetch", "XHR") if len(finished) < REMEMBERED else ()
    unsure = [each for each in requests[start:] if not each.get("status") or each["resourceType"] in may_stream]
    return [each for each in unsure if unfinished[asked[each["requestId"]]]]


def failures(entries: list[Json], steps: Iterable[Step], patterns: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The address of each unexpected failure in a HAR log, and a sentence about it."""
    expected = [step for step in steps if step.expects_failure]
    for entry in entries:
        url, response = entry["request"]["url"], entry["response"]
        if ignored(url, patterns) or any(expects(step, url, response["status"]) for step in expected):
            continue
        if ending := _ending(response, entry.get("_resourceType", "")):
            yield url, f"{entry['request']['method']} {without_query(url)} {ending}"


def without_query(url: str) -> str:
    """Queries carry tokens, and differ from one run to the next."""
    return url.partition("?")[0].partition("#")[0]


def _ending(response: Json, kind: str) -> str:
    if response["status"] >= 400:
        return f"answered {response['status']}"
    # A page aborts its own requests when it moves on.
    if response["statusText"].startswith("net::") and response["statusText"] != "net::ERR_ABORTED":
        return f"failed with {response['statusText']}"
    # The server of a single-page app answers every unknown path with the app's page.
    sent_page = response["status"] == 200 and response["content"]["mimeType"] == "text/html"
    return "is missing: the server sent a page instead" if sent_page and kind in ("Image", "Stylesheet", "Font") else ""


def expects(step: Step, url: str, status: int | None) -> bool:
    if step.verb == "block":
        return not status and fits("*" + step.args["url"], url)
    if status != step.args["status"]:
        return False
    if step.verb == "response":
        return fits(step.args["url"], url)
    # The end of the path, since the application may be served below a prefix.
    page = unquote(without_query(step.args["path"])).rstrip("/")
    path = unquote(urlsplit(url).path)
    return path.rstrip("/").endswith(page) if page else path.endswith("/")
