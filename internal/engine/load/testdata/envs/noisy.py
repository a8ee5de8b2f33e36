"""Environments that draw in their steps."""

import random
from random import gauss

import gymnasium as gym
import numpy as np

SHARED = np.random.default_rng(5)


class Everything(gym.Env):
    """Each component of the observation comes from a different kind of draw."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(-np.inf, np.inf, (29,), np.float64)

    def __init__(self):
        self.python, self.legacy = random.Random(1), np.random.RandomState(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(29), {}

    def step(self, action):
        rng, action = self.np_random, int(action)
        deck, row = [1, 2, 3, 4], np.arange(4)
        random.shuffle(deck)
        rng.shuffle(row)
        tries = 0
        while tries < 6 and rng.random() < 0.6:
            tries += 1
        rng.random()  # nothing reads it, but it moves the stream on
        drawn = [
            rng.uniform(-1, 3), *rng.normal([1, -1], [2, 0.5]), rng.integers(2, 5 + action), rng.choice([3, 5, 9]),
            rng.choice(4, p=[0.1, 0.2, 0.3, 0.4]), rng.choice(5, 2, replace=False)[1], rng.permutation(3)[0], row[1],
            rng.exponential(2), rng.lognormal(0, 0.5), rng.binomial(action + 3, 0.3), rng.poisson(2.5),
            rng.integers(0, 2, size=3).sum(), tries, rng.standard_normal() if action else 0.0,
            random.random(), gauss(1, 2), random.randint(-1, 2), deck[0], random.sample([1, 2, 3, 4], 2)[1],
            random.choices([1, 2, 3], [5, 0, 2])[0], sum(random.choices([0, 1], k=3)), random.expovariate(2),
            self.python.uniform(0, 2), self.legacy.randn(), np.random.rand(), np.random.randint(4), SHARED.normal(),
        ]  # fmt: skip
        return np.array(drawn, dtype=float), drawn[0], False, False, {}


class Silent(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t = 0.0, 0
        return np.array([self.x]), {}

    def gust(self):
        return 0.0 * self.np_random.normal() + self.np_random.normal(0, 0)

    def step(self, action):
        self.t += 1
        self.x += int(action) + self.gust()
        return np.array([self.x]), self.x, False, False, {}


class Late(Silent):
    """It draws only after the steps that a trial takes."""

    def gust(self):
        return self.np_random.normal() if self.t > 55 else 0.0


class Long(Silent):
    """Late in an episode, its draws keep a loop going for longer than the compiler unrolls it."""

    def step(self, action):
        self.t += 1
        turns = 0
        while self.np_random.random() < (0.95 if self.t > 290 else 0.1):
            turns += 1
        return np.zeros(1), turns, False, False, {}
