"""Searches in CPython for a transition on which a model departs from its world.

Reads a JSON list of {world, model, tolerance, corners}, and writes a list with a departure or "" for each.
"""

import itertools
import json
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

State = tuple[float, ...]
Outcome = tuple[State, float, bool]
Transition = Callable[[State, Any], list[Outcome]]

MAX_STATES = 1500


class DepartureError(Exception):
    """The model is wrong on a transition."""


class Quantile:
    """Stands in for the module random, with every draw at one quantile of its law."""

    def __init__(self, level: float) -> None:
        self.level = level

    def random(self) -> float:
        return self.level

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.level

    def randrange(self, count: int) -> int:
        return int(count * self.level)

    def choice(self, options: list[int]) -> int:
        return options[self.randrange(len(options))]

    def choices(self, options: list[int], weights: list[float]) -> list[int]:
        return [options[sum(total <= self.level * sum(weights) for total in itertools.accumulate(weights))]]


def load(text: str) -> tuple[dict[str, Any], Transition]:
    names: dict[str, Any] = {}
    exec(text, names)
    step, reward, terminal = names["step"], names["reward"], names["terminal"]

    quantiles = [Quantile(k / 8) for k in ((1, 3, 5, 7) if "random." in text else (4,))]

    def transition(state: State, action: Any) -> list[Outcome]:
        """Equally likely outcomes, in order."""
        outcomes = []
        for names["random"] in quantiles:
            after = step(list(state), action)
            outcomes.append((tuple(after), reward(after), terminal(after)))
        return sorted(outcomes)

    return names, transition


class Judge:
    def __init__(self, job: dict[str, Any]) -> None:
        self.constants, self.world = load(job["world"])
        _, self.model = load(job["model"])
        self.tolerance: float = job["tolerance"]
        self.corners: bool = job["corners"]
        self.horizon: int = self.constants["HORIZON"]
        space = self.constants["ACTIONS"]
        self.actions: list[Any] = (
            list(range(space))
            if isinstance(space, int)
            else [list(a) for a in itertools.product(*[(low, (low + high) / 2, high) for low, high in space])]
        )
        self.known: dict[tuple[State, int], list[State]] = {}

    def starts(self) -> list[State]:
        """One drawn start and, where ties count too, the two corners."""
        ranges = [s if isinstance(s, tuple) else (s, s) for s in self.constants["START"]]
        rng = random.Random(0)
        drawn = tuple(rng.uniform(low, high) if low < high else low for low, high in ranges)
        return list(dict.fromkeys([drawn, *zip(*ranges, strict=True)] if self.corners else [drawn]))

    def step(self, state: State, choice: int) -> list[State]:
        """The world's next states, but for those that end the episode."""
        if (state, choice) not in self.known:
            action = self.actions[choice]
            wants, gots = self.world(state, action), self.model(state, action)
            for want, got in zip(wants, gots * (len(wants) // len(gots)), strict=True):
                gaps = (abs(a - b) for a, b in zip((*want[0], want[1]), (*got[0], got[1]), strict=True))
                if want[2] != got[2] or max(gaps) > self.tolerance:
                    raise DepartureError(f"from {state} under {action}, {got} for {want}")
            self.known[state, choice] = [after for after, _, done in wants if not done]
        return self.known[state, choice]

    def exhaust(self, start: State) -> bool:
        """Try every sequence of actions, unless the states are too many."""
        seen, level = {start}, {start}
        for _ in range(self.horizon):
            after = (self.step(state, choice) for state in sorted(level) for choice in range(len(self.actions)))
            level = set(itertools.chain(*after)) - seen
            seen |= level
            if len(seen) > MAX_STATES:
                return False
        return True

    def hold(self, start: State, choice: int, steps: int) -> Iterator[State]:
        state: State | None = start
        while state is not None and steps > 0:
            yield state
            state, steps = next(reversed(self.step(state, choice)), None), steps - 1

    def search(self) -> str:
        """Where that fails, try every plan that holds one action and then another."""
        try:
            for start in self.starts():
                if self.exhaust(start):
                    continue
                for first, second in itertools.permutations(range(len(self.actions)), 2):
                    for taken, state in enumerate(self.hold(start, first, self.horizon)):
                        list(self.hold(state, second, self.horizon - taken))
        except DepartureError as departure:
            return str(departure)
        return ""


json.dump([Judge(job).search() for job in json.load(sys.stdin)], sys.stdout)
