"""Environments with habits of real ones, as variations on a puck and on a ladder."""
import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers


class Puck(gym.Env):
    observation_space = spaces.Box(-10, 10, (2,), np.float64)
    action_space = spaces.Box(-1, 1, (1,), np.float32)

    def __init__(self, gains=(0.9, 0.1), names=None, note=""):
        assert (names, note) in [(None, ""), ({"x": 0, "v": None}, "a,b")]
        self.gains = gains

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.v = self.np_random.uniform(-0.5, 0.5), 0.0
        return self.show(), {}

    def show(self):
        return np.array([self.x, self.v], self.observation_space.dtype)

    def step(self, action):
        self.v = self.gains[0] * self.v + self.gains[1] * float(action[0])
        self.x += 0.1 * self.v
        return self.show(), -abs(self.x - 1), False, False, {}


class Half(Puck):
    observation_space = spaces.Box(-10, 10, (2,), np.float16)


class Strict(Puck):
    def step(self, action):
        assert action.dtype == np.float32
        return super().step(action)


class NoInfo(Puck):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0]


class NoSeed(Puck):
    def reset(self):
        return super().reset()


class LegacySeed(Puck):
    def reset(self, *, seed=None, options=None):
        np.random.seed(seed)
        return super().reset(seed=seed)


class Restarts(Puck):
    def step(self, action):
        seen, reward, *_ = super().step(action)
        done = abs(self.v) > 0.1
        return (self.restart() if done else seen), reward, done, False, {}

    def restart(self):
        return self.reset()[0]


class Respawns(Restarts):
    def restart(self):
        self.x, self.v = self.np_random.uniform(-0.5, 0.5), 0.0
        return self.show()


class Ladder(gym.Env):
    """Climbs by tenths, and ends at the rung `top`. `form` says how it keeps its height."""

    observation_space = spaces.Box(0, 2, (1,), np.float32)
    action_space = spaces.Discrete(2)

    def __init__(self, form="count", top=0.7):
        self.form, self.top = form, top

    def reset(self, *, seed=None, options=None):
        self.count, self.sum = 0, np.float32(0) if self.form == "float32" else 0.0
        return self.show(), {}

    def height(self):
        return self.count / 10 if self.form == "count" else self.sum

    def show(self):
        return np.array([self.height()], np.float32)

    def step(self, action):
        done = self.height() >= self.top
        self.count += int(action)
        self.sum += 0.1 * int(action)
        return self.show(), 0.0, bool(done), False, {}


class Picky(Ladder):
    """Wants Python's own int, and answers with a list and arrays of one."""

    def step(self, action):
        assert isinstance(action, int)
        seen, reward, done, *_ = super().step(action)
        return list(seen), np.array([reward]), np.array([done]), None, None


class Far(gym.Env):
    """Its reward is the small distance gained on a far goal."""

    action_space = spaces.Discrete(2)

    def __init__(self, dtype="float64"):
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.dtype(dtype))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.p = self.np_random.uniform(4e6, 7e6, 2).astype(self.observation_space.dtype)
        return self.p.copy(), {}

    def step(self, action):
        before = np.hypot(*self.p)
        self.p[action] -= 100.3
        return self.p.copy(), float(before - np.hypot(*self.p)), False, False, {}


class Bank(gym.Env):
    observation_space = spaces.Box(0, 1e7, (2,), np.float32)
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.coins, self.rate = 3_000_000, 0.3
        return np.array([self.coins, self.rate], np.float32), {}

    def step(self, action):
        self.coins, self.rate = self.coins + 7 * int(action), 0.9 * self.rate
        return np.array([self.coins, self.rate], np.float32), float(self.coins), False, False, {}


def rescaled():
    inner = Puck(gains=(0.9, 1 / 3))
    inner.action_space = spaces.Box(-0.3, 0.3, (1,), np.float32)
    return wrappers.ClipAction(wrappers.RescaleAction(inner, np.float32(-1), np.float32(1)))


for kind in (Puck, Half, Strict, NoInfo, NoSeed, LegacySeed, Restarts, Respawns, Ladder, Picky, Far, Bank):
    gym.register(f"{kind.__name__}-v0", kind, max_episode_steps=20)
gym.register("Rescaled-v0", rescaled, max_episode_steps=20)
gym.register("Normalized-v0", lambda: wrappers.NormalizeObservation(Puck()), max_episode_steps=20)
gym.register("Autoreset-v0", lambda: wrappers.Autoreset(wrappers.TimeLimit(Puck(), 10)))
