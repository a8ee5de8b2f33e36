"""A closed pen round the richer lode, off the axes, in any unit of length and with any toll on each step."""

import math

MODE = "true"  # true or blind (no pen)
SHAPE = "ellipse"  # ellipse or diamond
UNIT = 1.0  # the unit of length
TOLL = 0.0  # taken from every reward

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.5 * UNIT, 0.5 * UNIT), (-0.5 * UNIT, 0.5 * UNIT), 0.0, 0.0]


def in_pen(x, y):
    dx, dy = x / UNIT - 11.0, y / UNIT - 3.0
    size = math.hypot(dx / 4.5, dy / 6.0) if SHAPE == "ellipse" else (abs(dx) + abs(dy)) / 6.5
    return 0.65 <= size <= 1.0


def step(state, action):
    x, y, vx, vy = state
    vx += (3.0 * UNIT * math.cos(math.pi * action) - 0.3 * vx) * 0.1
    vy += (3.0 * UNIT * math.sin(math.pi * action) - 0.3 * vy) * 0.1
    if MODE != "blind" and in_pen(x + vx * 0.1, y + vy * 0.1):
        return [x, y, 0.0, 0.0]
    return [x + vx * 0.1, y + vy * 0.1, vx, vy]


def reward(state):
    x, y = state[0] / UNIT, state[1] / UNIT
    near, far = math.hypot(x + 6.0, y), math.hypot(x - 11.0, y - 3.0)
    return 0.3 / (1.0 + math.exp((near - 2.0) / 0.5)) + 1.0 / (1.0 + math.exp((far - 2.0) / 0.5)) - TOLL
