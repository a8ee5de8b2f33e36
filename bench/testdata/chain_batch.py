"""The chain without its wall, on batches."""

import numpy as np


def step_batch(states, actions):
    v = 0.9 * states[:, 1] + 0.3 * actions
    x = states[:, 0] + 0.1 * v
    rewards = 0.3 * np.exp(-((x + 2.0) ** 2)) + np.exp(-((x - 6.0) ** 2) / 4.0)
    return np.column_stack([x, v, 0.9 * states[:, 2:] + 0.05 * states[:, 1:-1]]), rewards, False
