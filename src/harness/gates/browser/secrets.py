"""What a scenario types or a sign-in stores, kept out of every report."""

from __future__ import annotations

from collections.abc import Mapping

from harness.system.record import Json
from harness.system.secrets import masking
from harness.workspaces.provision import SetupFailed


class Secrets:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.values: set[str] = set()

    def read(self, name: str) -> str:
        if not (value := self.env.get(name)):
            raise SetupFailed(f"A scenario types the secret {name}, which is not set.\nSet it with: export {name}=...")
        self.add(value)
        return value

    def add(self, value: str) -> None:
        self.values |= masking.spellings(value)

    def add_session(self, state: Json) -> None:
        """The cookies and the storage in a state that the driver saved."""
        stored = [
            item for site in state["origins"] for kind in ("localStorage", "sessionStorage") for item in site[kind]
        ]
        for item in (*state["cookies"], *stored):
            # A token is often one field of a JSON value. Short values are settings such as "dark".
            for part in {item["value"], *item["value"].split('"')}:
                if len(part) >= 16 and " " not in part:
                    self.add(part)

    def hide(self, text: str) -> str:
        return masking.mask(text, self.values)
