"""A custom environment: keep a leaking water tank nearly full. Its id is tank_env:Tank-v0."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


class Tank(gym.Env[Vector, Vector]):
    """State: the level, from 0 to 1. Action: the pump's rate. Above the brim, a siphon empties the tank."""

    def __init__(self, leak: float = 0.2, brim: float = 0.9) -> None:
        self.leak, self.brim, self.level = leak, brim, 0.0
        self.observation_space = gym.spaces.Box(0.0, 1.0, (1,), np.float64)
        self.action_space = gym.spaces.Box(0.0, 1.0, (1,), np.float64)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self.level = self.np_random.uniform(0.0, 0.2)
        return np.array([self.level]), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        kept = math.exp(-self.leak)
        self.level = kept * self.level + (1 - kept) * float(action[0])
        if self.level > self.brim:
            self.level = 0.0
        return np.array([self.level]), self.level**4, False, False, {}


gym.register("Tank-v0", "tank_env:Tank", max_episode_steps=40)
