"""MountainCar-v0 with a planted omission: there is no left wall. Random actions do not climb that far."""

import math
from collections.abc import Sequence

RIGHT, GOAL, MAX_SPEED = 0.6, 0.5, 0.07


def transition(state: Sequence[float], action: int) -> list[float]:
    x, v = state
    v += 0.001 * (action - 1) - 0.0025 * math.cos(3 * x)
    v = max(-MAX_SPEED, min(MAX_SPEED, v))
    x = min(RIGHT, x + v)
    return [x, v]


def reward_func(state: Sequence[float], action: int, next_state: Sequence[float]) -> tuple[float, bool]:
    return -1.0, next_state[0] >= GOAL and next_state[1] >= 0
