"""In a control engineer's style: a helper module, a mixin, properties, matrices, and noise in the start."""

from abc import ABC, abstractmethod
from typing import Optional

import drone_physics as physics
import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box


class Task(ABC):
    goal = np.array([0.0, 1.0])

    @abstractmethod
    def cost(self, action: np.ndarray) -> float: ...

    def reset(self, **kwargs):
        self.best = None
        return super().reset(**kwargs)

    def progress(self, distance: float) -> float:
        gain = 0.0 if self.best is None else max(0.0, self.best - distance)
        self.best = distance if self.best is None else min(self.best, distance)
        return gain


class Drone(Task, gym.Env):
    def __init__(self, dt: float = 0.02, substeps: int = 2, max_steps: int = 150):
        self.params, self.dt, self.substeps, self.max_steps = physics.Params(), dt, substeps, max_steps
        high = np.array([3, 3, np.pi, 10, 10, 40], dtype=np.float32)
        self.observation_space = Box(-high, high)
        self.action_space = Box(-1.0, 1.0, shape=(2,), dtype=np.float32)
        self._y = np.zeros(6)
        self._motors = np.zeros(2)

    @property
    def position(self) -> np.ndarray:
        return self._y[:2]

    def cost(self, action):
        error = self.position - self.goal
        return float(error @ np.diag([1.0, 2.0]) @ error + 0.01 * np.sum(np.square(action)))

    def reset(self, *, seed: Optional[int] = None, options: Optional[dict] = None):
        super().reset(seed=seed, options=options)
        self._y[:] = 0.0
        self._y[:2] = self.goal + self.np_random.normal(scale=0.2, size=2)
        self._motors.fill(0.0)
        self.t = 0
        return self._y.astype(np.float32), {}

    def step(self, action):
        action = np.clip(action, self.action_space.low, self.action_space.high)
        hover = 0.5 * self.params.mass * self.params.gravity
        self._motors += 0.5 * (action - self._motors)
        for _ in range(self.substeps):
            self._y = physics.rk4(
                physics.derivative, self._y, self.dt / self.substeps, hover * (1 + 0.2 * self._motors), self.params
            )
        self._y[2] = np.arctan2(np.sin(self._y[2]), np.cos(self._y[2]))
        self.t += 1
        observation = self._y.astype(np.float32)
        crashed = not self.observation_space.contains(observation)
        reward = self.progress(float(np.linalg.norm(self.position - self.goal))) - self.cost(action) - 100 * crashed
        return observation, reward, crashed, self.t >= self.max_steps, {"time": self.t * self.dt}
