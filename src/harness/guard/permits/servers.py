"""An agent's own dev server: starting it, sending it requests and ending it."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness.guard.options import Options
from harness.guard.permits.denial import Denied, rule_for, shown
from harness.guard.permits.spellings import readings
from harness.guard.permits.territory import Territory
from harness.guard.shell.command import Command
from harness.guard.shell.state import UNKNOWN, known

CLIENTS = ("curl", "wget", "nc")
KILLERS = ("kill", "pkill", "killall", "fuser")
_SERVERS = re.compile(
    r"(npm run (dev|start|serve|preview)|vite( dev| serve| preview|(?= -|$))|(next|nuxt|astro) (dev|start|preview)"
    r"|manage\.py runserver|flask( --app \S+| --debug)* run|fastapi dev|uvicorn|gunicorn|http\.server|rails s(erver)?"
    r"|ng serve)( .*)?"
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_CURL = (
    "X|request= H|header= d|data= data-raw= data-binary|data= data-urlencode|data= json|data= F|form|data= u|user= "
    "A|user-agent= e|referer= w|write-out= m|max-time= connect-timeout= retry= retry-delay= retry-max-time= "
    "max-redirs= r|range= url= b|cookie|input= T|upload-file|input= o|output= c|cookie-jar|output= "
    "D|dump-header|output= x|proxy|detour= K|config|detour= resolve|detour= connect-to|detour= unix-socket|detour="
)
_WGET = "O|output-document|output= header= post-data= method= body-data= T|timeout= t|tries= i|input-file|detour="


def is_dev_server(argv: list[str]) -> bool:
    """One of the usual ones, unless it is told to listen to the network."""
    if any("0.0.0.0" in word for word in argv):
        return False
    return any(_SERVERS.fullmatch(" ".join(words)) for words in readings(argv))


@dataclass(frozen=True)
class Servers:
    territory: Territory
    port: str  # the workspace's $PORT

    def check_request(self, command: Command) -> None:
        options = Options(command.argv[1:], {"curl": _CURL, "wget": _WGET, "nc": "w="}[command.name])
        urls = [":".join(options.operands)] if command.name == "nc" else [*options.operands, *options.values("url")]
        if options.has("detour") or not all(self._is_own_url(url) for url in urls):
            reason = f"{shown(command.argv)} is not a request to your own server, at http://localhost:$PORT."
            raise Denied(reason, rule_for(command.argv))
        for word in options.values("output"):
            if word != "-":
                self.territory.check_write(word, command.cwd)
        sent = [found[1] for word in options.values("data") if (found := re.match(r"(?:\w+=)?@([^;]+)", word))]
        for word in (*options.values("input"), *sent):
            self.territory.check_read(word, command.cwd)

    def check_kill(self, command: Command, beside: list[Command]) -> None:
        """`beside` are the other programs of the call, which may be where its process ids come from."""
        targets = [word for word in command.argv[1:] if not word.startswith("-")]
        if command.name == "kill":
            own = all(self._is_own_target(word, beside) for word in targets) and "-1" not in command.argv[2:]
        else:
            own = command.name != "killall" and self._picks_own(command)
        if not own:
            raise Denied(
                f"{shown(command.argv)} could end a process that is not yours. "
                "End your own with `kill $(lsof -ti :$PORT)`, or by the id that `$!` gave you."
            )

    def _is_own_target(self, word: str, beside: list[Command]) -> bool:
        import psutil  # noqa: PLC0415 - slow to load, and few calls end a process or make a request

        if word.isdecimal():
            return int(word) > 0 and (not psutil.pid_exists(int(word)) or self._is_own_process(int(word)))
        searches = [each for each in beside if each.name in ("lsof", "pgrep", "ps", "ss", "netstat")]
        is_narrowed = any(each.name == "grep" and "-v" not in each.argv and self._picks_own(each) for each in beside)
        return known(word) or is_narrowed or all(self._picks_own(search) for search in searches)

    def _picks_own(self, search: Command) -> bool:
        """Whether it chooses processes by the agent's own port or folder, or by an id that the shell gave it."""
        if search.argv[1:] in (["-p", UNKNOWN], ["-P", UNKNOWN]):
            return True
        words = [word for word in search.argv[1:] if "|" not in word]
        numbers = [number for word in words for number in re.findall(r"(?<!\d)\d{4,5}(?!\d)", word)]
        if numbers and all(self._is_own_port(number) for number in numbers):
            return True
        return any(str(self.territory.root) in word for word in words)

    def _is_own_url(self, url: str) -> bool:
        try:
            parts = urlsplit((url if "://" in url else f"http://{url}").replace(UNKNOWN, "unknown"))
            is_local = parts.scheme in ("http", "https") and parts.hostname in _LOOPBACK
            return is_local and self._is_own_port(str(parts.port))
        except ValueError:
            return False

    def _is_own_port(self, port: str) -> bool:
        """$PORT, or one that a server in the workspace listens on: not every server can be told its port."""
        import psutil  # noqa: PLC0415 - as above

        if port == self.port:
            return True
        for pid in filter(self._is_own_process, psutil.pids()):
            with suppress(psutil.Error):
                sockets = psutil.Process(pid).net_connections("tcp")
                if any(each.status == psutil.CONN_LISTEN and str(each.laddr.port) == port for each in sockets):
                    return True
        return False

    def _is_own_process(self, pid: int) -> bool:
        import psutil  # noqa: PLC0415 - as above

        try:
            return self.territory.holds(Path(psutil.Process(pid).cwd()))
        except (psutil.Error, OSError):
            return False
