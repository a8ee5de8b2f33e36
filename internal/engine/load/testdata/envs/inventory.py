"""In the style of operations research: a configuration, a queue of orders, a season of demand, and a history."""

import logging
from collections import defaultdict, deque

import gymnasium as gym
import numpy as np

log = logging.getLogger(__name__)

DEFAULTS = {"capacity": 60, "lead_time": 3, "price": 2.0, "cost": 1.1, "holding": 0.05, "periods": 52}


class InventoryEnv(gym.Env):
    def __init__(self, **overrides):
        self.config = {**DEFAULTS, **overrides}
        weeks = np.arange(self.config["periods"])
        self.demand = np.round(8 + 5 * np.sin(2 * np.pi * weeks / 26)).astype(int)
        self.action_space = gym.spaces.Discrete(21)
        self.observation_space = gym.spaces.Box(0, 100, (self.config["lead_time"] + 2,), np.float32)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.week = 0
        self.stock = int(self.np_random.choice([10, 20, 30], p=[0.2, 0.5, 0.3]))
        self.pipeline = deque([0] * self.config["lead_time"], maxlen=self.config["lead_time"])
        self.history = []
        self.totals = defaultdict(float)
        return self._observe(), {}

    def _observe(self):
        return np.array([self.week, self.stock, *self.pipeline], dtype=np.float32)

    def step(self, action):
        if not self.action_space.contains(action):
            raise ValueError(f"invalid action {action!r}")
        cfg = self.config
        self.stock = min(self.stock + self.pipeline.popleft(), cfg["capacity"])
        self.pipeline.append(int(action))
        sold = min(self.stock, self.demand[self.week])
        self.stock -= sold
        profit = cfg["price"] * sold - cfg["cost"] * action - cfg["holding"] * self.stock
        if self.stock == 0:
            log.debug("out of stock in week %d", self.week)
        self.history.append({"week": self.week, "sold": sold, "profit": profit})
        self.totals["profit"] += profit
        self.week += 1
        return self._observe(), float(profit), self.week == cfg["periods"], False, {"profit": self.totals["profit"]}
