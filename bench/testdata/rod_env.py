"""Heat spreads round a rod of n cells."""

import gymnasium as gym
import numpy as np


class Rod(gym.Env):
    def __init__(self, n=40):
        self.observation_space = gym.spaces.Box(-10.0, 10.0, (n,), np.float64)
        self.action_space = gym.spaces.Box(-1.0, 1.0, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.heat, self.steps = np.zeros(self.observation_space.shape), 0
        return self.heat.copy(), {}

    def step(self, action):
        self.heat = 0.9 * self.heat + 0.05 * np.roll(self.heat, 1)
        self.heat[0] += 0.1 * action[0]
        self.steps += 1
        return self.heat.copy(), float(self.heat[0]), False, self.steps == 50, {}
