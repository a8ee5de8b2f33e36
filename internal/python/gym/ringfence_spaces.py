"""Reads Gymnasium's spaces as trees over flat vectors."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from ringfence_causes import refusal
from ringfence_wire import ARRAY, DICT, FLOAT32, FLOAT64, INTEGER, SCALAR, TUPLE, Header, Numbers

MAX_COMPONENTS = 4096  # sim.MaxComponents


def layout(space: Space[object], what: str) -> Header:
    """Return the sim.Layout of a space."""
    if isinstance(space, spaces.Discrete):
        return {"Form": SCALAR, "Kinds": [INTEGER]}
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        return tree_layout(space, what)
    if not isinstance(space, (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
        raise refusal(
            f"the {what} space has a {type(space).__name__}, where it needs a Box, Discrete, "
            "MultiDiscrete or MultiBinary, or a Dict or Tuple of those"
        )
    size = int(np.prod(space.shape))
    if size > MAX_COMPONENTS:
        raise refusal(f"an {what} has {size} components, over the limit of {MAX_COMPONENTS}")
    dtype = np.dtype(space.dtype)
    kind = INTEGER if dtype.kind != "f" else FLOAT64 if dtype.itemsize >= 8 else FLOAT32
    return {"Form": ARRAY if space.shape else SCALAR, "Kinds": [kind] * size, "Shape": [int(n) for n in space.shape]}


def tree_layout(space: spaces.Dict | spaces.Tuple, what: str) -> Header:
    parts = [layout(part, what) for part in children(space)]
    kinds = [kind for part in parts for kind in part["Kinds"]]
    if isinstance(space, spaces.Tuple):
        is_flat = all(part["Form"] == SCALAR for part in parts)
        return {"Form": TUPLE, "Kinds": kinds, "Parts": [] if is_flat else parts}
    int_keys = all(isinstance(key, int) for key in space)
    if not int_keys and not all(isinstance(key, str) for key in space):
        raise refusal(f"the keys of a Dict in the {what} space must be all strings, or all ints")
    keys = [str(int(key)) if int_keys else key for key in space]
    return {"Form": DICT, "Kinds": kinds, "Parts": parts, "Keys": keys, "IntKeys": int_keys}


def children(space: spaces.Dict | spaces.Tuple) -> list[Space[object]]:
    return list(space.values() if isinstance(space, spaces.Dict) else space)


def leaves(space: Space[object]) -> list[Space[object]]:
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        return [leaf for part in children(space) for leaf in leaves(part)]
    return [space]


def leaf_values(space: Space[object], element: Any) -> list[Any]:  # noqa: ANN401
    """Return what an element of a space holds for each of its leaves."""
    if not isinstance(space, (spaces.Dict, spaces.Tuple)):
        return [element]
    keys = space.keys() if isinstance(space, spaces.Dict) else range(len(space))
    return [value for key, part in zip(keys, children(space)) for value in leaf_values(part, element[key])]


def bounded(nested: list[Space[object]]) -> Space[object]:
    """Return the first of the layers' action spaces that has bounds. ClipAction declares none, and clips to those."""
    boxes = [space for space in nested if isinstance(space, spaces.Box) and space.shape == nested[0].shape]
    return next((box for box in boxes if box.is_bounded() and is_continuous(nested[0])), nested[0])


def ranges(space: Space[object]) -> list[tuple[float, float]]:
    """Return the bounds of each component of an action."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.start) + int(space.n) - 1)]
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        return [bounds for part in children(space) for bounds in ranges(part)]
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


def has_continuous(space: Space[object]) -> bool:
    return any(map(is_continuous, leaves(space)))


def action_builder(space: Space[object], whole: Callable[[float], object]) -> Callable[[Numbers], object]:
    """Return the function that makes an element of the space from its components. `whole` makes a Discrete one."""
    if isinstance(space, spaces.Discrete):
        return lambda a: whole(a[0])
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        ends = list(itertools.accumulate(len(ranges(part)) for part in children(space)))
        parts = [(action_builder(part, whole), i, j) for part, i, j in zip(children(space), [0, *ends], ends)]
        if isinstance(space, spaces.Tuple):
            return lambda a: tuple(build(a[i:j]) for build, i, j in parts)
        return lambda a: {key: build(a[i:j]) for key, (build, i, j) in zip(space.keys(), parts)}
    dtype, shape = space.dtype, space.shape or ()
    return (lambda a: np.array(a, dtype)) if len(shape) == 1 else (lambda a: np.array(a, dtype).reshape(shape))
