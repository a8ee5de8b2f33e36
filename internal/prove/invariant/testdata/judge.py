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
Transition = Callable[[State, Any], Outcome]

MAX_STATES = 1500


class DepartureError(Exception):
    """The model is wrong on a transition."""


def load(text: str) -> tuple[dict[str, Any], Transition]:
    names: dict[str, Any] = {}
    exec(text, names)
    step, reward, terminal = names["step"], names["reward"], names["terminal"]

    def transition(state: State, action: Any) -> Outcome:
        after = step(list(state), action)
        return tuple(after), reward(after), terminal(after)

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
        self.known: dict[tuple[State, int], State | None] = {}

    def starts(self) -> list[State]:
        """One drawn start and, where ties count too, the two corners."""
        ranges = [s if isinstance(s, tuple) else (s, s) for s in self.constants["START"]]
        rng = random.Random(0)
        drawn = tuple(rng.uniform(low, high) if low < high else low for low, high in ranges)
        return list(dict.fromkeys([drawn, *zip(*ranges, strict=True)] if self.corners else [drawn]))

    def step(self, state: State, choice: int) -> State | None:
        """The world's next state, or None if the episode ends."""
        if (state, choice) not in self.known:
            action = self.actions[choice]
            want, got = self.world(state, action), self.model(state, action)
            if want != got:
                gaps = (abs(a - b) for a, b in zip((*want[0], want[1]), (*got[0], got[1]), strict=True))
                if want[2] != got[2] or max(gaps) > self.tolerance:
                    raise DepartureError(f"from {state} under {action}, {got} for {want}")
            self.known[state, choice] = None if want[2] else want[0]
        return self.known[state, choice]

    def exhaust(self, start: State) -> bool:
        """Try every sequence of actions, unless the states are too many."""
        seen, level = {start}, {start}
        for _ in range(self.horizon):
            after = (self.step(state, choice) for state in sorted(level) for choice in range(len(self.actions)))
            level = {state for state in after if state is not None} - seen
            seen |= level
            if len(seen) > MAX_STATES:
                return False
        return True

    def hold(self, start: State, choice: int, steps: int) -> Iterator[State]:
        state: State | None = start
        while state is not None and steps > 0:
            yield state
            state, steps = self.step(state, choice), steps - 1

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
