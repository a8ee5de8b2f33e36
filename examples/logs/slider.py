"""A slider that moves half a unit per push, and stops at 1."""


def step(state: list[float], action: int) -> list[float]:
    return [min(1.0, state[0] + 0.5 * action)]


def reward(state: list[float]) -> float:
    return state[0]
