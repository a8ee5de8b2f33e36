"""Environments whose state is hard to restore. In each, the observation hides a velocity."""

import os
import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle


class Plain(gym.Env, EzPickle):
    def __init__(self, scale=1.0, label="", flag=False):
        EzPickle.__init__(self, scale, label, flag)
        assert (scale, label, flag) in [(1.0, "", False), (2, "4x4", True)]
        self.observation_space = spaces.Box(-np.inf, np.inf, (1,), np.float64)
        self.action_space = spaces.Box(-0.1, 0.1, (1,), np.float32)
        self.memory = np.zeros(1)

    def load(self):
        return self.memory[0]

    def store(self, v):
        self.memory[0] = v

    def noise(self):
        return 0.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t = random.random() + np.random.rand(), 0  # it ignores its seed
        self.store(0.0)
        return np.array([self.x]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        assert self.t < 70, "stepped past its end"
        print("noise")
        self.store(0.9 * self.load() + action[0])
        self.x += self.load() + self.noise()
        self.t += 1
        return np.array([self.x]), action[0], False, self.t >= 70, {}


class Box(EzPickle):
    def __init__(self):
        EzPickle.__init__(self)
        self.v = 0.0


class Lossy(Plain):
    def __init__(self):
        super().__init__()
        self.box = Box()

    def load(self):
        return self.box.v

    def store(self, v):
        self.box.v = v


class View(Plain):
    def __init__(self):
        super().__init__()
        self.view = self.memory[:]

    def load(self):
        return self.view[0]


class Global(Plain):
    def load(self):
        return Global.v

    def store(self, v):
        Global.v = v


class LateTable(Plain):
    def __init__(self):
        super().__init__()
        self.table = np.zeros(1000)

    def noise(self):
        self.table[0] = 0 if self.t < 55 else self.table[0] + 1
        return self.table[0]


class Big(LateTable):
    def noise(self):
        self.table[0] = self.t and self.table[0] + 1
        return self.table[0]


class Narrow(Plain):
    def step(self, action):
        assert action.dtype == np.float32
        return super().step(action)


class Silent(Plain):
    def noise(self):
        return self.np_random.normal(0, 0)


class LateNoise(Plain):
    def noise(self):
        return self.np_random.normal() if self.t == 60 else 0.0


class LateEntropy(Plain):
    def noise(self):
        return os.urandom(1)[0] if self.t >= 55 else 0.0


class Spaces(gym.Env):
    def __init__(self, observation="Discrete(9)", action="Discrete(3, start=-1)"):
        self.observation_space, self.action_space = (eval(s, vars(spaces)) for s in (observation, action))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        assert self.action_space.contains(action)
        return 1, 0, False, False, {}


class Dial(gym.Env):
    """Shows only the cosine and sine of its angle, and ends past 0.7."""

    observation_space = spaces.Box(-1, 1, (2,), np.float32)
    action_space = spaces.Box(0, 1, (1,), np.float32)

    def __init__(self, held="float64", shown=None):
        self.held, self.shown = np.dtype(held).type, shown

    def show(self):
        return np.array([np.cos(self.angle), np.sin(self.angle)], self.shown or np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.angle = self.held(self.np_random.uniform(0.1, 0.6))
        return self.show(), {}

    def step(self, action):
        self.angle = self.held(self.angle + action[0])
        return self.show(), 0.0, self.angle > 0.7, False, {}


class Counting(gym.Env):
    """Random play soon falls off, long before the count runs out."""

    observation_space = spaces.Discrete(7)
    action_space = spaces.Discrete(3)

    def __init__(self, steps):
        self.steps = steps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.left = 3, self.steps
        return self.x, {}

    def step(self, action):
        self.x += int(action) - 1
        self.left -= 1
        return self.x, 1.0, self.x in (0, 6) or self.left == 0, False, {}


class Hungry(gym.Env):
    """Random play never finds the food, so it always starves after 30 steps. The time may run out sooner."""

    observation_space = spaces.Discrete(30)
    action_space = spaces.Discrete(9)

    def __init__(self, steps):
        self.steps = steps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.hunger, self.time = 0, 0, 0
        return self.x, {}

    def step(self, action):
        self.x = min(29, self.x + 1) if action == self.x % 9 else 0
        self.time += 1
        self.hunger += 1
        if self.x == 12:
            self.hunger = 0
        return self.x, 1.0, False, self.hunger == 30 or self.time == self.steps, {}


gym.register("Dial-v0", Dial, max_episode_steps=3)
for kind in (Plain, Lossy, View, Global, LateTable, Big, Narrow, Silent, LateNoise, LateEntropy, Spaces):
    gym.register(f"{kind.__name__}-v0", kind)
gym.register("Wrapped-v0", lambda: gym.wrappers.FrameStackObservation(gym.wrappers.TimeLimit(Plain(), 64), 3))
gym.register("Limited-v0", Plain, max_episode_steps=9)
gym.register("Repeated-v0", lambda: gym.wrappers.MaxAndSkipObservation(gym.wrappers.TimeLimit(Plain(), 62), 4))
