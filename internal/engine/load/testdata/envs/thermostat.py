"""In the style of a notebook: globals, NumPy's global generator, a table to interpolate, and stock wrappers."""

import math

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

HOURS = [0, 6, 12, 18, 24]
OUTSIDE = [4.0, 2.0, 11.0, 9.0, 4.0]
tariff = lambda hour: 0.3 if 7 <= hour < 22 else 0.1  # noqa: E731


class House(gym.Env):
    def __init__(self):
        super(House, self).__init__()  # noqa: UP008
        self.action_space = gym.spaces.Box(low=np.array([0.0]), high=np.array([5.0]))
        self.observation_space = gym.spaces.Box(low=-50, high=50, shape=(3,))
        self.state = None
        self.done = False
        self.temps = []

    def reset(self, seed=None, options=None):
        np.random.seed(seed)
        self.state = {"temp": 18 + np.random.rand() * 4, "hour": np.random.randint(24)}
        self.done = False
        self.temps = []
        return self.obs(), {}

    def obs(self):
        angle = 2 * math.pi * self.state["hour"] / 24
        return np.array([self.state["temp"], math.sin(angle), math.cos(angle)]).astype("float32")

    def step(self, action):
        power = float(action[0])
        outside = np.interp(self.state["hour"], HOURS, OUTSIDE)
        self.state["temp"] += 0.1 * (outside - self.state["temp"]) + 0.6 * power
        self.state["hour"] = (self.state["hour"] + 1) % 24
        self.temps.append(self.state["temp"])
        reward = -tariff(self.state["hour"]) * power
        if not 19 <= self.state["temp"] <= 23:
            reward -= abs(self.state["temp"] - 21) ** 1.5
        if self.state["temp"] < 8 or self.state["temp"] > 35:
            print("too far: {:.1f}".format(self.state["temp"]))
            self.done = True
        return self.obs(), reward, self.done, False, {}


def make():
    env = wrappers.RescaleAction(House(), -1.0, 1.0)
    env = wrappers.TransformReward(env, lambda r: r / 10)
    return wrappers.ClipReward(env, -1, 0)


gym.register("House-v0", make, max_episode_steps=72)
gym.register("Stacked-v0", lambda: wrappers.FrameStackObservation(make(), 3), max_episode_steps=72)
gym.register("Timed-v0", lambda: wrappers.TimeAwareObservation(gym.make("House-v0")))
