"""A network learns Pendulum from all over its state space. It is wrong at every step, and fit to plan with."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
import ringfence
from network import Network
from numpy.typing import NDArray

env = gymnasium.make("Pendulum-v1")
pendulum: Any = env.unwrapped
rng, transitions = np.random.default_rng(0), []
for angle, speed, torque in rng.uniform([-np.pi, -8, -2], [np.pi, 8, 2], (20_000, 3)):
    pendulum.state = np.array([angle, speed])
    transitions.append(([np.cos(angle), np.sin(angle), speed], [torque], pendulum.step([torque])[0]))
states, actions, next_states = map(np.array, zip(*transitions))
network = Network(states, actions, next_states, steps=4000)
print(f"mean absolute test error {network.test_error:.4f}\n")


def step_batch(states: NDArray[np.float64], actions: NDArray[np.float64]) -> tuple[object, object, bool]:
    angles = np.arctan2(states[:, 1], states[:, 0])
    costs = angles**2 + 0.1 * states[:, 2] ** 2 + 0.001 * actions[:, 0] ** 2
    after = network.predict(states, actions).numpy()
    after[:, :2] /= np.hypot(after[:, :1], after[:, 1:2])  # a cosine and a sine, which must not drift apart
    after[:, 2] = after[:, 2].clip(-8, 8)
    return after, -costs, False


print(ringfence.audit(step_batch, env, planner="mppi", max_cost=0.1).check("tolerable"))
