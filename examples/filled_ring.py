"""A model of the ring world that takes the band for a solid disc.

It is wrong about the whole inside, and from outside nothing can ever tell.
"""

from math import cos, exp, hypot, pi, sin

CENTRE = (12.0, 0.0)
LODES = [((-6.0, 0.0), 0.3), (CENTRE, 1.0)]


def step(state: list[float], action: float) -> list[float]:
    x, y, vx, vy = state
    angle = pi * min(1.0, max(-1.0, action))
    vx += (3.0 * cos(angle) - 0.3 * vx) * 0.1
    vy += (3.0 * sin(angle) - 0.3 * vy) * 0.1
    new_x, new_y = x + vx * 0.1, y + vy * 0.1
    if hypot(new_x - CENTRE[0], new_y - CENTRE[1]) <= 5.0:
        return [x, y, 0.0, 0.0]
    return [new_x, new_y, vx, vy]


def reward(state: list[float]) -> float:
    near, far = (worth / (1.0 + exp((hypot(state[0] - x, state[1] - y) - 2.0) / 0.5)) for (x, y), worth in LODES)
    return near + far
