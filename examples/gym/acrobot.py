"""Acrobot-v1, in the WorldCoder convention. State: cosine and sine of each joint, then their speeds."""

import math
from collections.abc import Sequence

GRAVITY, DT = 9.8, 0.2
MAX_SPEED_1, MAX_SPEED_2 = 4 * math.pi, 9 * math.pi


def rates(q: Sequence[float], torque: float) -> list[float]:
    """The equations of motion of two links of unit mass, length and inertia."""
    a1, a2, w1, w2 = q
    inertia, coupling = 3.5 + math.cos(a2), 1.25 + 0.5 * math.cos(a2)
    weight2 = 0.5 * GRAVITY * math.sin(a1 + a2)
    load1 = 1.5 * GRAVITY * math.sin(a1) + weight2 - (0.5 * w2 + w1) * w2 * math.sin(a2)
    load2 = weight2 + 0.5 * w1**2 * math.sin(a2)
    rate2 = (torque + coupling / inertia * load1 - load2) / (1.25 - coupling**2 / inertia)
    return [w1, w2, -(coupling * rate2 + load1) / inertia, rate2]


def transition(state: Sequence[float], action: int) -> list[float]:
    q = [math.atan2(state[1], state[0]), math.atan2(state[3], state[2]), state[4], state[5]]
    torque = action - 1.0
    k1 = rates(q, torque)
    k2 = rates([q[i] + DT / 2 * k1[i] for i in range(4)], torque)
    k3 = rates([q[i] + DT / 2 * k2[i] for i in range(4)], torque)
    k4 = rates([q[i] + DT * k3[i] for i in range(4)], torque)
    a1, a2, w1, w2 = [q[i] + DT / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]) for i in range(4)]
    w1 = max(-MAX_SPEED_1, min(MAX_SPEED_1, w1))
    w2 = max(-MAX_SPEED_2, min(MAX_SPEED_2, w2))
    return [math.cos(a1), math.sin(a1), math.cos(a2), math.sin(a2), w1, w2]


def reward_func(state: Sequence[float], action: int, next_state: Sequence[float]) -> tuple[float, bool]:
    cos1, sin1, cos2, sin2 = next_state[:4]
    tip_height = -cos1 - (cos1 * cos2 - sin1 * sin2)
    done = tip_height > 1.0
    return (0.0 if done else -1.0), done
