"""Reads Gymnasium's spaces as flat vectors."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

from collections.abc import Callable

import numpy as np
from gymnasium import Space, spaces
from ringfence_causes import refusal
from ringfence_wire import ARRAY, FLOAT32, FLOAT64, INTEGER, SCALAR, TUPLE, Header, Numbers

MAX_COMPONENTS = 4096  # sim.MaxComponents


def layout(space: Space[object], what: str) -> Header:
    """Return the sim.Layout of a space."""
    if isinstance(space, spaces.Discrete):
        return {"Form": SCALAR, "Kinds": [INTEGER]}
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space):
        return {"Form": TUPLE, "Kinds": [INTEGER] * len(space)}
    if not isinstance(space, (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
        raise refusal(
            f"the {what} space is a {type(space).__name__}, and must be a Box, Discrete, "
            f"MultiDiscrete, MultiBinary or Tuple of Discrete; register the environment with a wrapper that flattens it"
        )
    size = int(np.prod(space.shape))
    if size > MAX_COMPONENTS:
        raise refusal(f"an {what} has {size} components, over the limit of {MAX_COMPONENTS}")
    dtype = np.dtype(space.dtype)
    kind = INTEGER if dtype.kind != "f" else FLOAT64 if dtype.itemsize >= 8 else FLOAT32
    return {"Form": ARRAY if space.shape else SCALAR, "Kinds": [kind] * size, "Shape": [int(n) for n in space.shape]}


def bounded(nested: list[Space[object]]) -> Space[object]:
    """Return the first of the layers' action spaces that has bounds. ClipAction declares none, and clips to those."""
    boxes = [space for space in nested if isinstance(space, spaces.Box) and space.shape == nested[0].shape]
    return next((box for box in boxes if box.is_bounded() and is_continuous(nested[0])), nested[0])


def ranges(space: Space[object]) -> list[tuple[float, float]]:
    """Return the bounds of each component of an action."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.start) + int(space.n) - 1)]
    if isinstance(space, spaces.Tuple):
        return [bounds for part in space for bounds in ranges(part)]
    if isinstance(space, spaces.MultiDiscrete):
        return [(int(low), int(low) + int(n) - 1) for low, n in zip(space.start.flat, space.nvec.flat)]
    if not isinstance(space, spaces.Box):
        return [(0, 1)] * int(np.prod(space.shape or ()))
    if not space.is_bounded():
        raise refusal("the action space is unbounded, so actions cannot be drawn; give the Box bounds")
    # As a float32, a bound of 0.1 lies just outside 0.1. Within both, no clamp can make a difference.
    return [
        (max(float(low), float(str(low))), min(float(high), float(str(high)))) if low < high else (float(low),) * 2
        for low, high in zip(*(1 * bound.ravel() for bound in (space.low, space.high)))
    ]


def is_continuous(space: object) -> bool:
    return isinstance(space, spaces.Box) and np.dtype(space.dtype).kind == "f"


def action_builder(space: Space[object], whole: Callable[[float], object]) -> Callable[[Numbers], object]:
    """Return the function that makes an element of the space from its components. `whole` makes a Discrete one."""
    if isinstance(space, spaces.Discrete):
        return lambda a: whole(a[0])
    if isinstance(space, spaces.Tuple):
        return lambda a: tuple(map(whole, a))
    dtype, shape = space.dtype, space.shape or ()
    return (lambda a: np.array(a, dtype)) if len(shape) == 1 else (lambda a: np.array(a, dtype).reshape(shape))
