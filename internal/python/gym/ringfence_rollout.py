"""Plays the random episodes on which an environment is tried out."""

from __future__ import annotations

import random
import struct
from typing import NamedTuple

from ringfence_replay import Copy
from ringfence_wire import INTEGER, Numbers, alive

ROLLOUTS, STEPS = 4, 48
LONGEST_SEARCHED = 1000  # steps, for the end of an episode


class Rollout(NamedTuple):
    seed: int
    start: bytes
    actions: list[Numbers]
    outcomes: list[bytes]


def bits(values: Numbers) -> bytes:
    return struct.pack(f"{len(values)}d", *values)


GOING_ON = bits([0, 0])  # the end of an outcome that is neither terminated nor truncated


def draw_actions(copy: Copy, seed: int, count: int) -> list[Numbers]:
    """Return moves with random actions, each held for 1, 2, 4 or 8 steps according to the seed."""
    stream = random.Random(seed)
    held: list[Numbers] = []
    while len(held) < count:
        action = [
            stream.randint(int(low), int(high)) if kind == INTEGER else stream.uniform(low, high)
            for kind, (low, high) in zip(copy.action_layout["Kinds"], copy.ranges)
        ]
        held += [action] * (1 << seed % 4)
    return [[*action, seed * LONGEST_SEARCHED + t] for t, action in enumerate(held[:count])]


def follow(copy: Copy, actions: list[Numbers]) -> list[bytes]:
    """Step until the actions or the episode run out. An illegal action is replaced, also in the list."""
    outcomes = []
    with copy.watched():
        for t, action in alive(enumerate(actions)):
            if legal := [a for a, allowed in enumerate(copy.mask()) if allowed]:
                actions[t] = [action[0] if action[0] in legal else legal[int(action[0]) % len(legal)], action[1]]
            outcome = copy.step(actions[t])
            outcomes.append(bits(outcome))
            if any(outcome[-2:]):
                break
    return outcomes
