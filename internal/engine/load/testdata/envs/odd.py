"""Environments that each try one corner of the compiler."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Plain(gym.Env):
    observation_space = spaces.Box(-1e9, 1e9, (1,), np.float64)
    action_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(1, 2)
        self.begin()
        return np.array([self.x]), {}

    def begin(self):
        pass

    def step(self, action):
        self.x += self.push(action)
        return np.array([self.x]), 1.0, False, False, {}

    def push(self, action):
        return 0.25 * action


class Draws(Plain):
    """Every draw that is repeated without Python, some on only some paths."""

    observation_space = spaces.Box(-1e15, 1e15, (24,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rng, deck = self.np_random, [1, 2, 3]
        n = rng.integers(1, 6)
        if n > 3:
            rng.random()
        rng.shuffle(deck)
        self.drawn = np.array(
            [n, rng.integers(n), rng.integers(1), rng.integers(3 << 30), rng.integers(1 << 45), *deck]
            + [*rng.integers([0, 5], [3, 9], endpoint=True, dtype=np.int32), *rng.permutation(5)]
            + [*rng.choice(9, 3, replace=False), rng.choice([4, 5, 6], p=[0.1, 0.6, 0.3]), *rng.choice([7, 8], 2)]
            + [*rng.uniform([0, -5], 7), np.random.default_rng(seed).random()]
        )
        return self.drawn, {}

    def step(self, action):
        return self.drawn, 0.0, False, False, {}


class Looping(Plain):
    """Now and then it loops for longer than is unrolled."""

    def begin(self):
        self.t = 0

    def push(self, action):
        self.t += 1
        left, turns = 100 if self.t == 7 and action == 2 else int(action), 0
        while left > 0:
            left, turns = left - 1, turns + 1
        return turns


class Painter(Plain):
    """It writes to one row of a table, and switches between methods."""

    def __init__(self):
        self.rows = [[float(i)] for i in range(20)]
        self.moves = [self.paint, self.rest]

    def begin(self):
        self.i, self.move = 0, self.moves[0]
        for row in self.rows:
            row[0] = 1.0

    def paint(self):
        self.rows[self.i][0] += 1
        self.move = self.moves[1]

    def rest(self):
        self.move = self.moves[0]

    def push(self, action):
        self.i = (self.i + 7 * action) % 20
        self.move()
        return self.rows[self.i][0]


class Aliased(Plain):
    def begin(self):
        self.a = self.b = np.zeros(1)

    def push(self, action):
        self.a += action
        return self.b[0]


class Remembering(Plain):
    def begin(self):
        self.past = [0.0]

    def push(self, action):
        self.past.append(action)
        return sum(self.past) / len(self.past)


class Disguised(Plain):
    """Its code is not what its source says."""

    def push(self, action):
        return 0.5 * action

    push.__code__ = push.__code__.replace(co_consts=tuple(0.501 if c == 0.5 else c for c in push.__code__.co_consts))


class Delayed(Plain):
    """A push reaches each place of its line a step later, and ints give way to floats."""

    def begin(self):
        self.line = [0] * 40

    def push(self, action):
        self.line = [0.25 * action, *self.line[:-1]]
        return self.line[3] + self.line[20] + self.line[-1]
