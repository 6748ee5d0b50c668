"""Faults in the role matrix."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress

from harness.agents import model_choice, prices
from harness.config.settings import Config
from harness.system.git import Repo


def faults(repo: Repo, config: Config) -> Iterator[str]:
    """Warn where the planning model is of a cheaper family than the worker: a weak plan wastes every worker."""
    worker = model_choice.model_of(config.role("worker"))
    planners = {f"`roles.{name}.model`": model_choice.model_of(config.role(name)) for name in model_choice.PLANNERS}
    for place, planner in (planners | _session_model(repo)).items():
        ranks = [prices.FAMILIES.index(family) for model in (planner, worker) if (family := prices.family(model))]
        if len(ranks) == 2 and ranks[0] < ranks[1]:
            yield (
                f"The model that plans ({planner}) is cheaper than the one that works ({worker}).\n"
                f"Set {place} to {worker}, or `roles.worker.model` to {planner}."
            )


def _session_model(repo: Repo) -> dict[str, str]:
    """The model that the project's settings give the session, which is where /harness:mission plans."""
    for name in (".claude/settings.local.json", ".claude/settings.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            return {f"`model` in {name}": str(json.loads((repo.root / name).read_bytes())["model"])}
    return {}
