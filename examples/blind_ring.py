"""A model of the ring world as a language model writes it: the motion is right, and the band is missing."""

import math

DT, GAIN, DRAG = 0.1, 3.0, 0.3


def step(state: list[float], action: float) -> list[float]:
    x, y, vx, vy = state
    heading = math.pi * min(1.0, max(-1.0, action))
    vx += (GAIN * math.cos(heading) - DRAG * vx) * DT
    vy += (GAIN * math.sin(heading) - DRAG * vy) * DT
    return [x + vx * DT, y + vy * DT, vx, vy]


def reward(state: list[float]) -> float:
    near = math.hypot(state[0] + 6.0, state[1])
    far = math.hypot(state[0] - 12.0, state[1])
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5))
