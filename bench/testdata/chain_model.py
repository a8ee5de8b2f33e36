"""The chain without its wall."""

import math


def step(state, action):
    x, v = state[0], 0.9 * state[1] + 0.3 * action
    return [x + 0.1 * v, v] + [0.9 * state[i] + 0.05 * state[i - 1] for i in range(2, len(state))]


def reward(state):
    return 0.3 * math.exp(-((state[0] + 2.0) ** 2)) + math.exp(-((state[0] - 6.0) ** 2) / 4.0)
