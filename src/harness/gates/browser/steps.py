"""Carry out a scenario's steps. Each waits until it can succeed, or its time is up."""

from __future__ import annotations

import base64
import mimetypes
import time
from collections.abc import Callable, Iterable

from harness.gates.browser import traffic
from harness.gates.browser.driver import DriverError, Frozen
from harness.gates.browser.page import Page, call
from harness.gates.browser.scenarios import ASSERTIONS, Step
from harness.gates.browser.secrets import Secrets
from harness.system.record import Json

MAX_UPLOAD = 5_000_000
HOLD_MILLISECONDS = 300  # some libraries start a drag only after a long press
NUDGE = 12  # and others only after this many pixels, or fewer
REDIRECTS = (301, 302, 303, 307, 308)
REDIRECT_ADVICE = "The browser does not tell a redirect's status. Check where it leads with `see_url`"


class StepFailed(Exception):
    """The message is the reason, worded so that it stays the same from one run to the next."""


class Player:
    def __init__(self, page: Page, secrets: Secrets, steps: Iterable[Step]) -> None:
        self.page, self.secrets = page, secrets
        self.send = page.browser.send
        self.phone = page.browser.device == "mobile"
        self.opened = False
        self.checks_answers = any("status" in step.args for step in steps)
        self.earlier = 0  # how many requests came before the last action, where a step will ask
        self.expected: list[Step] = []  # the steps so far that allow a request to fail

    def play(self, step: Step) -> None:
        verb = {"uncheck": "check", "select": "see"}.get(step.verb, step.verb)
        try:
            if self.checks_answers and step.verb not in ASSERTIONS:
                self.earlier = len(self.page.requests())
            getattr(self, f"_{verb}")(step)
        except DriverError as error:
            self.page.frozen = isinstance(error, Frozen)
            raise StepFailed(str(error)) from None
        except StepFailed as failure:
            if step.args.get("status") in REDIRECTS:
                raise StepFailed(f"{failure}. {REDIRECT_ADVICE}") from None
            raise
        if step.expects_failure:
            self.expected.append(step)

    def _open(self, step: Step) -> None:
        self._navigate(["open", self.page.app.url + step.args["path"]])
        if "status" in step.args:
            pages = [each for each in self.page.requests()[self.earlier :] if each["resourceType"] == "Document"]
            if problem := traffic.other_answer(pages, self.page.app.url + step.args["path"], step.args["status"]):
                raise StepFailed(problem)

    def _go(self, step: Step) -> None:
        self._navigate([step.args["to"]])

    def _navigate(self, command: list[str]) -> None:
        if self.opened:
            self.page.inspect()
        self.opened = True
        try:
            self.send(command)
        except DriverError as error:
            # The driver goes back with a script, and on a busy machine the page is gone before that has answered.
            if "Inspected target navigated" in str(error):
                time.sleep(0.5)  # as the driver would have
            # One slow image holds the load event back. The next step waits for what it needs.
            elif "waiting for load state" not in str(error):
                raise
        self.page.settle()

    def _click(self, step: Step) -> None:
        self._tap(self._find(step))

    def _check(self, step: Step) -> None:
        if not (found := self._find(step))["done"]:
            self._tap(found)

    def _tap(self, point: Json) -> None:
        # A finger leaves the screen, so nothing stays hovered.
        lift = [["mouse", "move", -1, -1]] if self.phone else []
        self.send(["mouse", "move", point["x"], point["y"]], ["mouse", "down"], ["mouse", "up"], *lift)

    def _drag(self, step: Step) -> None:
        """With the mouse, as a user does, which serves the browser's own drag and drop and a library's alike."""

        def point(verb: str, end: str, grip: Json | None = None) -> Json:
            try:
                return self._ask(verb, step.args[end], grip)
            except StepFailed as failure:
                raise StepFailed(f"`{end}`: {failure}") from None

        start = point("drag", "from")
        x, y = start["x"], start["y"]
        self.send(
            ["mouse", "move", x, y],
            ["mouse", "down"],
            ["wait", HOLD_MILLISECONDS],
            ["mouse", "move", x + NUDGE, y + NUDGE, "--steps", 3],
            call("rest"),
        )
        end = point("drop", "to", start["grip"])
        x, y = end["x"], end["y"]
        # The page learns what the pointer is over a frame later, and allows the drop on the move after that.
        self.send(["mouse", "move", x, y - 1, "--steps", 8], call("rest"), ["mouse", "move", x, y], call("rest"))
        self.send(["mouse", "up"], call("landed"))

    def _hover(self, step: Step) -> None:
        # A phone has no hover. The next step shows whether the control can be reached without one.
        if not self.phone:
            point = self._find(step)
            self.send(["mouse", "move", point["x"], point["y"]])

    def _fill(self, step: Step) -> None:
        secret = step.args.get("secret")
        text = self.secrets.read(secret) if secret else step.args["text"]
        found = self._find(step, {"text": text, "secret": bool(secret)})
        # Masking a shorter one, as typed to provoke an error, would blot out ordinary words.
        if found.get("password") and len(text) >= 6:
            self.secrets.add(text)
        if not found.get("done"):
            self.send(["keyboard", "inserttext", text] if text else ["press", "Delete"])

    def _upload(self, step: Step) -> None:
        root = self.page.app.root.resolve()
        file = (root / step.args["file"]).resolve()
        if not file.is_relative_to(root) or not file.is_file() or file.stat().st_size > MAX_UPLOAD:
            raise StepFailed(f"{step.args['file']} is not a file of the repository under {MAX_UPLOAD // 10**6} MB")
        content = base64.b64encode(file.read_bytes()).decode()
        self._find(step, {"name": file.name, "type": mimetypes.guess_type(file.name)[0] or "", "content": content})

    def _press(self, step: Step) -> None:
        self.send(call("beforeAction", {}), ["press", step.args["key"]])

    def _block(self, step: Step) -> None:
        self.send(["network", "route", f"*{step.args['url']}*", "--abort"])

    def _see(self, step: Step) -> None:
        if "count" in step.args:
            self.page.settle()  # it also says that there are no more, and more may be on their way
        self._find(step, step.args)

    def _not_see(self, step: Step) -> None:
        self.page.settle()  # anything is absent from a page that has not drawn yet
        self._find(step)

    def _see_url(self, step: Step) -> None:
        self.page.settle()  # the page that an action is about to leave proves nothing

        def attempt() -> Json:
            url = self.send(["get", "url"])[0]["url"]
            if traffic.is_at(step.args["url"], url, self.page.app.url):
                return {}
            return {"problem": f"the page is {traffic.page_of(url.removeprefix(self.page.app.url))}"}

        self._until(attempt)

    def _response(self, step: Step) -> None:
        def attempt() -> Json:
            made = [
                each for each in self.page.requests()[self.earlier :] if traffic.fits(step.args["url"], each["url"])
            ]
            statuses = [each["status"] for each in made if each.get("status")]
            if step.args["status"] in statuses:
                return {}
            return {"problem": f"it answered {statuses[-1]}" if statuses else "no such request was answered"}

        self._until(attempt)
        if step.expects_failure:
            for each in self.page.requests()[: self.earlier]:
                answer = each["url"], each.get("status")
                if traffic.expects(step, *answer) and not any(traffic.expects(one, *answer) for one in self.expected):
                    raise StepFailed("it answered so before the last action too, where no step expects that")

    def _find(self, step: Step, entry: Json | None = None) -> Json:
        found = self._ask(step.verb, step.target, entry)
        if self.phone and found["overflow"] and step.verb == "see":
            self.page.inspect()
        return found

    def _ask(self, verb: str, target: Json, entry: Json | None = None) -> Json:
        patience = min(self.page.app.gate.step_timeout * 1000, 500)  # for which the page itself keeps trying
        return self._until(lambda: self.page.ask("step", verb, target, entry, patience))

    def _until(self, attempt: Callable[[], Json]) -> Json:
        deadline = time.monotonic() + self.page.app.gate.step_timeout
        while True:
            # The last attempt starts after the deadline, so a stall of the machine fails nothing.
            last = time.monotonic() > deadline
            try:
                result = attempt()
            except DriverError as error:
                if last or isinstance(error, Frozen):
                    raise
            else:
                if "problem" not in result:
                    return result
                if last:
                    raise StepFailed(result["problem"])
            time.sleep(0.02)
