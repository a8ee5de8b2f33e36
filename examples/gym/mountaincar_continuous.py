"""MountainCarContinuous-v0, in the Code World Models benchmark's convention."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


class Environment:
    def __init__(self) -> None:
        self.left, self.right, self.goal = -1.2, 0.6, 0.45
        self.max_speed = 0.07
        self.x, self.v = -0.5, 0.0

    def set_state(self, state: Vector) -> None:
        self.x, self.v = state

    def step(self, action: Vector) -> tuple[Vector, float, bool]:
        self.v += 0.0015 * np.clip(action[0], -1.0, 1.0) - 0.0025 * np.cos(3 * self.x)
        self.v = np.clip(self.v, -self.max_speed, self.max_speed)
        self.x = np.clip(self.x + self.v, self.left, self.right)
        if self.x == self.left and self.v < 0:
            self.v = 0.0
        done = bool(self.x >= self.goal and self.v >= 0)
        return np.array([self.x, self.v]), 100.0 * done - 0.1 * action[0] ** 2, done
