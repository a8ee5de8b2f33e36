"""A model of tank_env:Tank-v0 that uses SciPy, and so runs in CPython. It knows nothing of the siphon."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

LEAK = 0.2
# One step of level' = LEAK * (pump - level), with the pump's rate held.
FLOW = expm(np.array([[-LEAK, LEAK], [0.0, 0.0]]))


def step(state: NDArray[np.float64], action: NDArray[np.float64]) -> list[float]:
    return [FLOW[0, 0] * state[0] + FLOW[0, 1] * action[0]]


def reward(next_state: NDArray[np.float64]) -> float:
    return float(next_state[0] ** 4)
