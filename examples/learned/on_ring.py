"""A network learns the ring from random rollouts. Its test error is small, and planning with it fails.

Few rollouts touch the band, so the network never learns that it is there, and a planner heads straight for it.
"""

from __future__ import annotations

import random
from typing import Any

import numpy as np
import ringfence
import torch
from network import Network
from numpy.typing import NDArray

ring: dict[str, Any] = {}
exec(ringfence.init("ring").source, ring)

rng, transitions = random.Random(0), []
for _ in range(500):
    state = [rng.uniform(-0.5, 0.5), rng.uniform(-0.5, 0.5), 0.0, 0.0]
    for _ in range(ring["HORIZON"]):
        action = rng.uniform(-1, 1)
        transitions.append((state, action, state := ring["step"](state, action)))
states, actions, next_states = map(np.array, zip(*transitions))
network = Network(states, actions, next_states, steps=2000)
print(f"mean absolute test error {network.test_error:.4f}, in states of mean size {abs(states).mean():.1f}\n")


def step_batch(states: NDArray[np.float64], actions: NDArray[np.float64]) -> tuple[torch.Tensor, torch.Tensor, bool]:
    after = network.predict(states, actions)
    near, far = torch.hypot(after[:, 0] + 6, after[:, 1]), torch.hypot(after[:, 0] - 12, after[:, 1])
    return after, 0.3 * torch.sigmoid(4 - 2 * near) + torch.sigmoid(4 - 2 * far), False


print(ringfence.audit(step_batch, "ring", tolerance=0.05).check("costly"))
