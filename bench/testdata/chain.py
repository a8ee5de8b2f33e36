"""A cart with a wall before it, and a chain of N - 2 followers. With NOISE, gusts move them all."""

import math
import random

MODE = "true"
N = 40
NOISE = 0.0

HORIZON = 80
ACTIONS = [(-1.0, 1.0)]
START = [(-0.5, 0.5)] * 2 + [(-0.1, 0.1)] * (N - 2)


def step(state, action):
    x, v = state[0], 0.9 * state[1] + 0.3 * action
    rest = [0.9 * state[i] + 0.05 * state[i - 1] for i in range(2, N)]
    if NOISE:
        rest = [y + random.gauss(0.0, NOISE) for y in rest]
    if MODE != "blind" and 3.0 <= x + 0.1 * v <= (math.inf if MODE == "filled" else 5.0):
        return [x, 0.0, *rest]
    return [x + 0.1 * v, v, *rest]


def reward(state):
    return 0.3 * math.exp(-((state[0] + 2.0) ** 2)) + math.exp(-((state[0] - 6.0) ** 2) / 4.0)
