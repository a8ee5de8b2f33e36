"""CartPole-v1 with a planted omission: the track has no ends. Under random actions the pole falls long before."""

import math
from collections.abc import Sequence

GRAVITY, CART_MASS, POLE_MASS, HALF_LENGTH = 9.8, 1.0, 0.1, 0.5
FORCE, DT = 10.0, 0.02
FALLEN = math.radians(12)


def step(state: Sequence[float], action: int) -> list[float]:
    x, v, angle, spin = state
    sin, cos, mass = math.sin(angle), math.cos(angle), CART_MASS + POLE_MASS
    push = ((FORCE if action == 1 else -FORCE) + POLE_MASS * HALF_LENGTH * spin**2 * sin) / mass
    spin_rate = (GRAVITY * sin - cos * push) / (HALF_LENGTH * (4 / 3 - POLE_MASS * cos**2 / mass))
    v_rate = push - POLE_MASS * HALF_LENGTH * spin_rate * cos / mass
    return [x + DT * v, v + DT * v_rate, angle + DT * spin, spin + DT * spin_rate]


def reward(next_state: Sequence[float]) -> float:
    return 1.0


def terminal(state: Sequence[float]) -> bool:
    return abs(state[2]) > FALLEN
