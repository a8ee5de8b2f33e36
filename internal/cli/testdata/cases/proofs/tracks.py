"""Environments that keep a float64 and show a float32. All but Open put states right on the goal line."""

import gymnasium as gym
import numpy as np


class Open(gym.Env):
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float32)
    action_space = gym.spaces.Discrete(2)

    def start(self):
        return self.np_random.uniform(0.0, 0.25)

    def move(self, x):
        return x

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.steps = self.start(), 0
        return np.array([self.x], dtype=np.float32), {}

    def step(self, action):
        self.x, self.steps = self.move(self.x + 0.1 * (2 * int(action) - 1)), self.steps + 1
        return np.array([self.x], dtype=np.float32), -1.0, bool(self.x >= 0.8), self.steps >= 60, {}


class Wall(Open):
    def move(self, x):
        return max(x, 0.0)


class Whole(Open):
    def start(self):
        return -0.1 * int(self.np_random.integers(300_000))  # too many to list
