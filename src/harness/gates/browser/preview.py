"""An environment for one branch: at an address that the config gives, or that a deploy command prints."""

from __future__ import annotations

import json
import re
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

from harness.config.settings import Gate
from harness.system import process
from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.text import digest, tail, without_escapes
from harness.workspaces.provision import SetupFailed, Site

_ADDRESS = re.compile(r"https?://[^\s\"'<>]+")


def wait_for(url: str, seconds: float) -> str:
    """`url` without its final slash, once something answers there."""
    if not _ADDRESS.fullmatch(url) or "$" in url:
        raise SetupFailed(f"'{url}' is not an address. Start it with http:// or https://, and set its variables.")
    deadline = time.monotonic() + seconds
    while True:
        try:
            urllib.request.urlopen(url, timeout=max(deadline - time.monotonic(), 1)).close()
            break
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code not in (502, 503, 504):
                break
            if time.monotonic() > deadline:
                raise SetupFailed(
                    f"{url} did not answer within {seconds:g} seconds: {error}\n"
                    "Start it, or raise the gate's `start_timeout`."
                ) from None
        process.pause(0.25)
    return url.rstrip("/")


@contextmanager
def deployed(repo: Repo, site: Site, gate: Gate) -> Iterator[str]:
    """Deploy, yield the last address that the command printed, and tear down.

    A record lasts from before the deploy until after the teardown. One that is left over means that the result
    is unknown, so nothing is deployed again until a teardown has succeeded or a person has removed it.
    """
    records = repo.state / "previews" / digest(gate.name)
    for left in records.glob("*.json"):
        with lock(left.with_suffix(".lock"), wait=False) as free:
            if free and left.exists():
                _tear_down(site, gate, left)
    record = records / f"{digest(site.variables['HARNESS_BRANCH'])}.json"
    with lock(record.with_suffix(".lock")):
        if record.exists():
            _tear_down(site, gate, record)
        _write(record, site, "")
        result = None
        try:
            result = site.run(gate.deploy, gate.timeout)
            addresses = _ADDRESS.findall(without_escapes(result.output))
            if not result.ok or not addresses:
                ending = "printed no address" if result.ok else result.ending
                raise SetupFailed(f"The deploy command `{gate.deploy}` {ending}.\n{tail(result.output)}")
            url = addresses[-1].rstrip(".,)]/")
            _write(record, site, url)
            yield url
        finally:
            if gate.teardown:
                # The verdict stands. The record stays too, and the next run reports it.
                with suppress(SetupFailed):
                    _tear_down(site, gate, record)
            elif result and not result.timed_out:
                record.unlink()


def _write(record: Path, site: Site, url: str) -> None:
    names = {name: value for name, value in site.variables.items() if name.startswith("HARNESS_") or name == "PORT"}
    draft = record.with_suffix(".tmp")
    draft.write_text(json.dumps(names | {"HARNESS_URL": url}))
    draft.replace(record)


def _tear_down(site: Site, gate: Gate, record: Path) -> None:
    variables = json.loads(record.read_bytes())
    reason = "the gate has no `teardown`."
    if command := gate.teardown:
        result = site.run(command, gate.timeout, **variables)
        if result.ok:
            record.unlink()
            return
        reason = f"`{command}` {result.ending}.\n{tail(result.output)}"
    raise SetupFailed(
        f"An earlier preview of {variables['HARNESS_BRANCH']} may still be deployed, and {reason}\n"
        f"Remove the preview yourself, then run: rm {record}"
    )
