"""A right model of the rod, and of the logs that growth.py writes."""

import numpy as np


def step(state, action):
    heat = 0.9 * state + 0.05 * np.roll(state, 1)
    heat[0] += 0.1 * action[0]
    return heat


def reward(state):
    return state[0]
