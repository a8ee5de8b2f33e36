"""Looks at the numbers that an environment holds, to learn what rounding does to them."""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import contextlib
import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space
from ringfence_replay import Copy, contents
from ringfence_spaces import MAX_COMPONENTS, has_continuous, is_continuous, leaf_values, leaves
from ringfence_wire import Numbers, Stop


def epsilon(*values: object) -> float:
    """Return the machine epsilon of the narrowest type below float64 among arrays or spaces, or else 0."""
    kinds = [getattr(value, "dtype", None) for value in values]
    return max((float(np.finfo(kind).eps) for kind in kinds if kind in (np.float16, np.float32)), default=0.0)


def is_float(x: Any) -> bool:  # noqa: ANN401
    """Report whether x is a float, or an array of floats that is no larger than a state."""
    if isinstance(x, np.ndarray):
        return bool(x.dtype.kind == "f" and x.size <= MAX_COMPONENTS)
    return isinstance(x, (float, np.floating))


def is_inexact(x: Any) -> Any:  # noqa: ANN401
    """Report which numbers have too many bits to be a count, or a fraction such as 3/8."""
    return np.isfinite(x) & (np.frexp(np.nan_to_num(x))[0].astype(np.float64) * 256 % 1 != 0)


@contextlib.contextmanager
def nudged(copy: Copy, shift: float, seed: int) -> Iterator[None]:
    """For a while, shrink each inexact float that the copy holds by between one and two times a relative shift."""
    stream = random.Random(seed)

    def nudge(x: Any) -> Any:  # noqa: ANN401
        if is_float(x):
            weights = np.reshape([1 + stream.random() for _ in range(np.size(x))], np.shape(x))
            return x * (1 - shift * weights * is_inexact(x))
        return x

    def replaced(x: Any) -> Any:  # noqa: ANN401
        if type(x) in (list, tuple) and any(isinstance(item, (float, np.floating)) for item in x):
            return type(x)(map(replaced, x))
        return type(x)(nudge(x)) if isinstance(x, (float, np.floating)) else x

    arrays = [x for x in contents(copy.env) if isinstance(x, np.ndarray) and is_float(x) and x.flags.writeable]
    saved_arrays = [array.copy() for array in arrays]
    saved_attributes = [dict(vars(layer)) for layer in copy.layers]
    for array in arrays:
        array[...] = nudge(array)
    for layer, attributes in zip(copy.layers, saved_attributes):
        vars(layer).update({name: replaced(x) for name, x in attributes.items()})
    try:
        yield
    finally:
        for array, saved in zip(arrays, saved_arrays):
            array[...] = saved
        for layer, attributes in zip(copy.layers, saved_attributes):
            vars(layer).update(attributes)


@contextlib.contextmanager
def widened(copy: Copy) -> Iterator[None]:
    """For a while, make the usual ways to ask for a narrow float give a float64."""
    spaces = [leaf for layer in copy.layers for leaf in leaves(layer.observation_space) if is_continuous(leaf)]
    names: list[tuple[object, str, object]] = [(np, "float32", np.float64), (np, "float16", np.float64)]
    names += [(space, "dtype", np.dtype(np.float64)) for space in spaces]
    with contextlib.ExitStack() as undo:
        for owner, name, wide in names:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, wide)
        yield


def components(copy: Copy) -> list[Any]:
    """Return the numbers of the last observation, each in its own type."""
    return [x for value in leaf_values(copy.env.observation_space, copy.observation) for x in np.array(value).flat]


def unround(copy: Copy, history: bytes, rounds_actions: bool) -> Numbers:
    """Return the numbers that were rounded to the observation at the end of a history.

    One is NaN if it cannot be found, or if the environment also rounds as it steps on from there.
    """
    wide = [math.nan] * copy.size
    with widened(copy), contextlib.suppress(Exception, Stop):  # a narrow state may take another course
        wide = components(copy.replay(history))
    wide = [math.nan if epsilon(x) else float(x) for x in wide]
    shown = components(copy.replay(history))
    held = [np.ravel(x) for x in contents(copy.env, skip=Space) if is_float(x)]
    narrow = [x for x in held if epsilon(x)]
    exact = np.concatenate([[], *(x for x in held if not epsilon(x))])
    if rounds_actions or (has_continuous(copy.env.action_space) and any(is_inexact(x).any() for x in narrow)):
        return [math.nan] * copy.size

    def behind(seen: Any, unrounded: float) -> float:  # noqa: ANN401
        kind = type(seen) if epsilon(seen) else np.float64
        matches = set(exact[exact.astype(kind) == seen].tolist())
        # Where the environment holds narrow numbers, widening may have changed its state, and not only the view.
        if kind(unrounded) == seen and (unrounded in matches or not narrow):
            matches = {unrounded}
        found = matches.pop() if len(matches) == 1 else math.nan
        return math.nan if float(np.float32(found)) == found else found  # it is held as it was rounded

    with np.errstate(all="ignore"):
        return list(map(behind, shown, wide))
