"""What a plan is likely to cost, and the caps that it will run under."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from itertools import pairwise

from harness.agents import budgets, model_choice, prices, spend
from harness.agents.budgets import Account
from harness.config.settings import Config
from harness.engine.scheduling import remaining
from harness.model.records import RESEARCHER, VERIFIER, Mission, Task, TaskState
from harness.project import Project
from harness.report import figures
from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import count
from harness.workflows.plans import plan, plan_warnings

Range = tuple[float, float]
MAX_SAMPLES = 200
# With no receipts: the tokens of an easy and of a hard task, and how they divide.
WORKER_TOKENS, REVIEWER_TOKENS = (300_000, 4_000_000), (100_000, 800_000)
MIX = {"cache_read_input_tokens": 0.92, "cache_creation_input_tokens": 0.06, "output_tokens": 0.02}


def lines(project: Project, mission: Mission | None, content: Json, tasks: list[Task]) -> list[str]:
    config, store = project.config, project.store
    mission_id = mission.id if mission else ""
    account = budgets.account(store, mission_id)
    if mission is None or mission.amendment:  # as it would be once a person approved
        account.size, account.planned = plan.size(content), content.get("budgets", {})
    caps = budgets.caps(config, account)
    stored = {task.id: task for task in store.all(Task, mission_id)}
    done = {name for name, task in stored.items() if task.is_done}
    work = [task for task in tasks if not task.is_stage and task.id not in done]
    costs, times = _receipts(store)
    roles = Counter(task.role for task in work)
    each = {role: _spread(costs[role]) if costs[role] else _guess(config, role) for role in roles}
    ranges = [(found[0] * roles[role], found[1] * roles[role]) for role, found in each.items() if found]
    most = sum(high for _, high in ranges)
    if len(ranges) < len(roles):
        quoted = "cost unknown, since a role has no model of known price"
    else:
        samples = sum(len(costs[role]) for role in roles)
        basis = f"from the receipts of {count(samples, 'task')}" if samples else "a guess until there are receipts"
        quoted = f"{figures.dollars(sum(low for low, _ in ranges))} to {figures.dollars(most)} ({basis})"
    if times:
        steps = max(len(plan_warnings.waves(tasks)), math.ceil(len(work) / caps["workers"]))
        quoted += f"; {' to '.join(figures.duration(steps * seconds) for seconds in _spread(times))}"
    agents = remaining.agents(project, mission_id, [stored.get(task.id, task) for task in tasks])
    asked = dict(account.planned)
    if "loop" in content:
        asked.pop("repairs", None)  # its contract speaks of rounds, and is shown with the number that it gets
    return [f"Quote: {quoted}.", caps_line(config, account), *_warnings(config, account, asked, most, agents)]


def caps_line(config: Config, account: Account, *, agents: bool = True) -> str:
    if not agents:
        return f"Caps: {budgets.listed({name: budgets.caps(config, account)[name] for name in budgets.OWN_CAPS})}."
    return f"Caps: {budgets.listed(budgets.shown(config, account))} at once."


def _warnings(config: Config, account: Account, planned: Json, most: float, agents: int) -> list[str]:
    caps, found = budgets.caps(config, account), []
    for name, asked in planned.items():
        if asked > caps[name] and name not in account.raised:
            found.append(f"the plan asks for {budgets.amount(name, asked)}, but can only narrow `budgets.{name}`.")
    if account.dollars + most > caps["dollars"]:
        found.append("it may pause at its cap on dollars before it is complete.")
    if (total := account.agents + agents) > caps["agents"]:
        found.append(
            f"with its reviews it may need {count(total, 'agent')} before any repair, and it pauses after "
            f"{caps['agents']:.0f}. Raise `budgets.agents`."
        )
    return [f"Warning: {warning}" for warning in found]


def _receipts(store: Store) -> tuple[dict[str, list[float]], list[float]]:
    """The dollars, by role, and the seconds of the newest finished tasks, each with its share of the lead's."""
    costs: dict[str, list[float]] = defaultdict(list)
    times: list[float] = []
    for mission in (found for found in reversed(store.all(Mission)) if found.is_plan):
        ended = [
            task for state in (TaskState.MERGED, TaskState.FAILED) for task in store.all(Task, mission.id, state=state)
        ]
        ended = [task for task in ended if not task.is_stage]
        spent = spend.by_task(store, mission.id) if ended else {}
        shared = sum(spent[name].dollars or 0 for name in ("", "delivery") if name in spent)
        for task in ended[: MAX_SAMPLES - len(times)]:
            own = spent.get(task.id, spend.Spend())
            if own.dollars is not None and not own.partial:
                costs[task.role].append(own.dollars + shared / len(ended))
            moves = store.events(mission.id, task.id, "transition")
            idle = (TaskState.WAITING, TaskState.READY, TaskState.REJECTED, TaskState.HELD, TaskState.FAILED)
            pairs = pairwise(moves)
            times.append(sum(after.at - move.at for move, after in pairs if move.data["new"] not in idle))
        if len(times) >= MAX_SAMPLES:
            break
    return costs, times


def _spread(samples: list[float]) -> Range:
    """The middle four fifths. A few samples say little, so their range is widened."""
    if len(samples) < 5:
        return min(samples) / 2, max(samples) * 2
    deciles = statistics.quantiles(samples, n=10, method="inclusive")
    return deciles[0], deciles[-1]


def _guess(config: Config, role: str) -> Range | None:
    reviewers = [gate.agent for gate in config.review_gates]
    low = high = 0.0
    cast = [(role, WORKER_TOKENS), *((name, REVIEWER_TOKENS) for name in reviewers)]
    for name, tokens in [(role, REVIEWER_TOKENS), (VERIFIER, REVIEWER_TOKENS)] if role == RESEARCHER else cast:
        model = model_choice.model_of(config.role(name))
        if not (prices.family(model) or prices.known(config, model)):
            return None
        rate = prices.dollars(prices.assumed(config, model), MIX)
        low, high = low + rate * tokens[0], high + rate * tokens[1]
    return low, high
