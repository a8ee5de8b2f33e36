"""The fast way to restore a state: save the attributes of the environment and its wrappers.

The environment's own pickling is never used, since EzPickle keeps only the constructor's arguments.
Anything but plain data is refused rather than trusted.
"""

# ruff: noqa: B905 (Python 3.9 has no strict zip)
from __future__ import annotations

import enum
import io
import pickle
import random
import types
from collections.abc import Callable, Collection
from typing import Any

import gymnasium as gym
import numpy as np
import ringfence_mujoco as mujoco
from gymnasium.envs.registration import EnvSpec
from ringfence_replay import Copy, contents

# An attribute that pickles to more bytes than this is left out of snapshots while it stays the same.
LARGE = 1024
# So is one of these, which Gymnasium's base classes set up.
SETTINGS = ("metadata", "_ezpickle_args", "_ezpickle_kwargs", "observation_structure", "init_qpos", "init_qvel")
SCALARS = (type(None), int, float, complex, str, bytes, range, np.generic, np.dtype, enum.Enum, type, types.ModuleType)
PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")
TRUSTED = ("builtins", "collections", "numpy", "enum", "fractions", "decimal", "array", "types", "functools", "pathlib")
MISSING = object()


class Unfaithful(BaseException):
    """A snapshot would lose part of the state. No state has been lost so far."""


def immutable(x: object) -> bool:
    if isinstance(x, (tuple, frozenset)):
        return all(map(immutable, x))
    return isinstance(x, SCALARS) or (isinstance(x, types.FunctionType) and not x.__closure__)


def skeleton(x: Any) -> object:  # noqa: ANN401
    """Copy nested lists and dicts of immutable values, which compare far faster than they pickle."""
    if type(x) not in (list, dict):
        return x if immutable(x) else MISSING
    items = [skeleton(item) for item in (x.values() if type(x) is dict else x)]
    if any(item is MISSING for item in items):
        return MISSING
    return dict(zip(x, items)) if type(x) is dict else items


def thaw(dtype: str, shape: tuple[int, ...], data: bytes) -> object:
    return np.ndarray(shape, dtype, bytearray(data))


class Packer(pickle.Pickler):
    """Writes shared objects, and all generators, by name."""

    def __init__(self, file: io.BytesIO, by_id: dict[int, str], by_type: dict[type, str]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.by_id, self.by_type = by_id, by_type

    def persistent_id(self, x: object) -> str | None:
        return self.by_id.get(id(x)) or self.by_type.get(type(x))

    def reducer_override(self, x: Any) -> Any:  # noqa: ANN401
        kind = type(x)
        # NumPy's own pickling would cost more than most steps.
        if kind is np.ndarray and x.dtype.kind in "fiub" and x.flags.c_contiguous:
            return thaw, (x.dtype.str, x.shape, x.tobytes())
        if kind in (np.float64, np.float32, np.int64):
            return kind, (x.item(),)
        for base in kind.__mro__:
            if base.__module__.partition(".")[0] not in TRUSTED and any(name in vars(base) for name in PICKLING):
                raise Unfaithful(f"it holds a {kind.__name__}, which pickles itself in its own way")
        return NotImplemented


class Snapshots:
    """Saves and restores one copy, relative to how it is after reset(seed=0), which is the same in every worker."""

    def __init__(self, copy: Copy, moving: Collection[str]) -> None:
        """Large attributes are presumed constant, except for those named as moving."""
        self.copy = copy
        copy.reset(0)
        # A restored copy draws from these. They need no saving, since each step seeds them.
        spares = [np.random.default_rng(0), np.random.RandomState(0), random.Random(0)]
        self.by_type = {type(spare): type(spare).__name__ for spare in spares}
        self.shared: dict[str, object] = {type(spare).__name__: spare for spare in spares}
        self.by_id: dict[int, str] = {}
        for i, x in enumerate([thaw, np.float64, np.float32, np.int64, *copy.layers]):
            self.share(str(i), x)
        held = mujoco.simulations(copy)
        names = mujoco.mentioned(copy) if held else set()
        self.simulations = [mujoco.Simulation(data, names) for data in held]
        for i, x in enumerate(filter(mujoco.belongs, contents(copy.env)) if held else ()):
            self.share(f"engine{i}", x)
        self.bases: list[tuple[dict[str, object], dict[str, object]]] = []
        self.large: list[str] = []
        for depth, layer in enumerate(copy.layers):
            base = {name: x for name, x in vars(layer).items() if self.constant(f"{depth}.{name}", x, moving)}
            self.bases.append((vars(layer), base))
        self.intact = {key: self.guard(key) for key in self.large}

    def share(self, key: str, x: object) -> None:
        self.shared[key] = x
        self.by_id.setdefault(id(x), key)

    def constant(self, key: str, x: object, moving: Collection[str]) -> bool:
        if immutable(x) or id(x) in self.by_id:
            return True
        if not isinstance(x, (gym.Space, EnvSpec)) and not key.endswith("._saved_kwargs"):
            if key in moving or (len(self.pack(x)) <= LARGE and key.partition(".")[2] not in SETTINGS):
                return False
            self.large.append(key)
        self.share(key, x)
        return True

    def pack(self, x: object, by_id: dict[int, str] | None = None) -> bytes:
        file = io.BytesIO()
        try:
            Packer(file, by_id or self.by_id, self.by_type).dump(x)
        except Exception as error:
            raise Unfaithful(f"it holds something that cannot be saved ({error})") from None
        return file.getvalue()

    def guard(self, key: str) -> Callable[[], bool]:
        """Return a test that a large attribute is still as it is now."""
        x = self.shared[key]
        if (table := skeleton(x)) is not MISSING:
            return lambda: x == table
        others = {i: other for i, other in self.by_id.items() if other != key}
        packed = self.pack(x, others)
        return lambda: self.pack(x, others) == packed

    def moved(self) -> list[str]:
        """Return the large attributes that have changed in place."""
        return [key for key, intact in self.intact.items() if not intact()]

    def check_constant(self) -> None:
        for key in self.moved():
            raise Unfaithful(f"its large attribute {key.partition('.')[2]} changed late")

    def save(self) -> bytes:
        changes: list[object] = [simulation.save() for simulation in self.simulations]
        for now, base in self.bases:
            changed = {name: x for name, x in now.items() if base.get(name, MISSING) is not x}
            if not base.keys() <= now.keys():
                raise Unfaithful("it deletes attributes")
            changes.append(changed)
        return self.pack(changes)

    def load(self, snapshot: bytes) -> Copy:
        changes = iter(Unpacker(snapshot, self.shared).load())
        for simulation, saved in zip(self.simulations, changes):
            simulation.load(saved)
        for (now, base), changed in zip(self.bases, changes):
            now.clear()
            now.update(base)
            now.update(changed)
        return self.copy


class Unpacker(pickle.Unpickler):
    def __init__(self, snapshot: bytes, shared: dict[str, object]) -> None:
        super().__init__(io.BytesIO(snapshot))
        self.shared = shared

    def persistent_load(self, key: str) -> object:
        return self.shared[key]
