"""A small network that learns how a state changes, for the examples beside it."""

from __future__ import annotations

import torch
from numpy.typing import ArrayLike
from torch import nn


class Network:
    def __init__(self, states: ArrayLike, actions: ArrayLike, next_states: ArrayLike, steps: int) -> None:
        """Fit nine tenths of the transitions, and test on the last tenth."""
        torch.manual_seed(0)
        torch.set_num_threads(1)
        inputs = join(states, actions)
        changes = tensor(next_states) - tensor(states)
        self.centre, self.spread, self.scale = inputs.mean(0), inputs.std(0), changes.std(0)
        self.layers = nn.Sequential(
            nn.Linear(inputs.shape[1], 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, changes.shape[1])
        )
        training = len(inputs) * 9 // 10
        optimizer = torch.optim.Adam(self.layers.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=steps)
        for _ in range(steps):
            batch = torch.randint(training, (256,))
            errors = (self.change(inputs[batch]) - changes[batch]) / self.scale
            optimizer.zero_grad()
            errors.abs().mean().backward()
            optimizer.step()
            schedule.step()
        self.test_error = (self.change(inputs[training:]) - changes[training:]).abs().mean().item()

    def change(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.layers((inputs - self.centre) / self.spread) * self.scale

    def predict(self, states: ArrayLike, actions: ArrayLike) -> torch.Tensor:
        with torch.no_grad():
            return tensor(states) + self.change(join(states, actions))


def tensor(values: ArrayLike) -> torch.Tensor:
    return torch.as_tensor(values, dtype=torch.float32)


def join(states: ArrayLike, actions: ArrayLike) -> torch.Tensor:
    return torch.column_stack([tensor(states), tensor(actions)])
