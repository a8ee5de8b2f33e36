"""Finds how long an environment's episodes can last."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import ast
import contextlib
import inspect
import math
import re
import textwrap
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.wrappers import TimeLimit
from ringfence_replay import Copy
from ringfence_rollout import GOING_ON, LONGEST_SEARCHED, ROLLOUTS, STEPS, Rollout, bits, draw_actions, follow
from ringfence_wire import Header, alive

DEFAULT_HORIZON = 200
LONGEST_COUNTED, COUNTING_TIME = 10_000, 5e8  # steps, and nominal nanoseconds
TRUNCATED = bits([1])  # the end of such an outcome
DATA = int, float, np.number, np.ndarray, list, tuple, dict
TICK = r"self\.{0} ([+-]=|= self\.{0} [+-]) ([\d.]+|[A-Z_]+|self\.\w+)"


def time_limit(copy: Copy, rollouts: list[Rollout]) -> float:
    """Return the most steps that the TimeLimit wrappers allow. One under an action repeat counts faster than we do."""
    limit = copy.limit
    longest = max(rollouts, key=lambda rollout: len(rollout.actions))
    for clock in (vars(layer) for layer in copy.layers if isinstance(layer, TimeLimit)):
        copy.reset(longest.seed)
        counts = [clock["_elapsed_steps"]]
        for action in longest.actions[:-1] or longest.actions:  # an episode's last step may be a partial one
            copy.step(action)
            counts.append(clock["_elapsed_steps"])
        if (pace := min(np.diff(counts))) > 0:
            limit = min(limit, math.ceil(clock["_max_episode_steps"] / pace))
    return limit


def counters(copy: Copy, rollouts: list[Rollout]) -> dict[tuple[int, str], int]:
    """Return the whole numbers that every step changes alike, by layer and name, and by how much."""

    def read() -> dict[tuple[int, str], int]:
        held = ((i, name, x) for i, layer in enumerate(copy.layers) for name, x in vars(layer).items())
        return {(i, name): x for i, name, x in held if type(x) is int}

    changes = []
    for rollout in rollouts:
        copy.reset(rollout.seed)
        for action in alive(rollout.actions):
            before = read()
            copy.step(action)
            changes.append({(key, x - before[key]) for key, x in read().items() if before.get(key, x) != x})
    return dict(set.intersection(*changes))


def counted_end(copy: Copy, rollouts: list[Rollout], most: int) -> int:
    """Return the step at which the environment's own count ends an episode, or 0.

    Random play may never last that long, so the count is carried on from each episode to the next.
    """
    paces = counters(copy, rollouts)

    def play(seed: int, elapsed: int, steps: int) -> list[bytes]:
        copy.reset(seed)
        for (i, name), pace in paces.items():
            vars(copy.layers[i])[name] += pace * elapsed
        return follow(copy, draw_actions(copy, seed, steps))

    elapsed = 0
    with contextlib.suppress(Exception):  # no real episode begins so
        while paces and elapsed < most:
            elapsed += len(play(elapsed, elapsed, STEPS))
            if not any(play(seed, elapsed - 1, 1)[0].endswith(GOING_ON) for seed in range(ROLLOUTS)):
                return elapsed
    return 0


def is_clock(layer: object, name: str) -> bool:
    """Return whether all that changes an attribute within an episode is one unconditional tick of a fixed size."""
    methods = [f for kind in type(layer).__mro__ for f in vars(kind).values() if inspect.isfunction(f)]
    stores = ticks = 0
    for method in methods:
        if name in method.__code__.co_names and method.__name__ not in ("__init__", "reset"):
            tree: Any = ast.parse(textwrap.dedent(inspect.getsource(method))).body[0]
            uses = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node.attr == name]
            stores += sum(isinstance(use.ctx, ast.Store) for use in uses)
            ticks += sum(bool(re.fullmatch(TICK.format(name), ast.unparse(statement))) for statement in tree.body)
    return stores == ticks == 1


def is_timed_out(copy: Copy, seed: int, steps: int) -> bool:
    """Return whether a clock truncates a trial episode, and not the likes of hunger, which good play holds off.

    The last step is taken with all other data as it was at the start.
    """
    actions = draw_actions(copy, seed, steps)
    copy.reset(seed)
    with contextlib.suppress(Exception):  # no real episode comes to such a state, and some code has no source
        starts = [
            {name: deepcopy(x) for name, x in vars(layer).items() if isinstance(x, DATA) and not is_clock(layer, name)}
            for layer in copy.layers
        ]
        follow(copy, actions[:-1])
        for layer, start in zip(copy.layers, starts):
            vars(layer).update(start)
        return follow(copy, actions[-1:])[0].endswith(TRUNCATED)
    return False


def horizon(recipe: Header, copy: Copy, rollouts: list[Rollout], cost: float) -> tuple[int, bool, str]:
    """Return the steps in an episode, whether the environment ends with them, and how that is known."""
    if (limit := time_limit(copy, rollouts)) < math.inf:
        return int(limit), True, "the time limit"
    longest, truncations = 0, []
    for seed in range(2 * ROLLOUTS):
        copy.reset(seed)
        outcomes = follow(copy, draw_actions(copy, seed, LONGEST_SEARCHED))
        longest = max(longest, len(outcomes))
        if outcomes[-1].endswith(TRUNCATED):
            truncations.append(len(outcomes))
        elif longest == LONGEST_SEARCHED:
            break
        # Leaving the bounds also truncates, but not at one step time after time.
        if truncations.count(longest) == ROLLOUTS - 1:
            if is_timed_out(Copy(recipe), seed, longest):
                return longest, True, "where it truncated the trial episodes"
            break
    steps = max([DEFAULT_HORIZON, *truncations])
    # Good play might set the count back, so it never shortens the horizon, and nothing is ruled out beyond it.
    if (counted := counted_end(Copy(recipe), rollouts, int(min(LONGEST_COUNTED, COUNTING_TIME / cost)))) >= steps:
        return counted, False, "where its own count of steps ends an episode"
    return steps, False, "a default, as there is no time limit; the knob max_episode_steps sets one"
