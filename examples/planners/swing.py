"""A policy for MountainCar: push the way that the car is moving. It needs no model."""

from collections.abc import Sequence


def plan(model: object, state: Sequence[float], rng: object) -> int:
    return 2 if state[1] > 0 else 0
