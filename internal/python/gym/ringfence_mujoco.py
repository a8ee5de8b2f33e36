"""Saves and restores a MuJoCo simulation by the engine's own state, and says what its steps cost."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ringfence_replay import Copy, contents

LARGEST_PARAMETER = 4096  # bytes; meshes and textures are larger
# Nanoseconds for one evaluation of the dynamics, fitted to Gymnasium's robots.
BASE_COST, COST_PER_FREEDOM = 1500, 600


def belongs(x: object) -> bool:
    """Report whether x is part of the engine, or its viewer."""
    return type(x).__module__.startswith(("mujoco.", "gymnasium.envs.mujoco.mujoco_rendering"))


def simulations(copy: Copy) -> list[Any]:
    """Return each MjData that the copy holds."""
    mujoco = sys.modules.get("mujoco")
    return [x for x in contents(copy.env) if isinstance(x, mujoco.MjData)] if mujoco else []


def mentioned(copy: Copy) -> set[str]:
    """Return the names in the code of the modules that define the environment and its wrappers."""

    def names(x: object, depth: int) -> Iterator[str]:
        x = x.fget if isinstance(x, property) else getattr(x, "__code__", x)
        if isinstance(x, types.FunctionType):
            x = x.__code__
        if isinstance(x, types.CodeType):
            yield from x.co_names
            inner: Any = x.co_consts
        else:
            inner = vars(x).values() if isinstance(x, (type, types.ModuleType)) and depth < 2 else ()
        for item in inner:
            if not isinstance(item, types.ModuleType):
                yield from names(item, depth + 1)

    modules = {kind.__module__ for layer in copy.layers for kind in type(layer).__mro__} - {"builtins", "typing"}
    return {name for module in modules for name in names(sys.modules.get(module), 0)}


def fields(owner: object, names: set[str]) -> list[str]:
    """Return the arrays that the names may refer to: site_xpos is also read as site(name).xpos."""
    wanted = [f for f in dir(owner) if not f.startswith("_") and (f in names or f.partition("_")[2] in names)]
    arrays = {field: getattr(owner, field) for field in wanted}
    return [field for field, x in arrays.items() if isinstance(x, np.ndarray) and x.dtype == np.float64 and x.size]


class Simulation:
    """The full integration state of one MjData, and whatever else of it or its model the environment names.

    An environment may read a body's position before it steps. That is left over from the step before,
    and cannot be computed again from the state. It may also change its model, such as a mass, on reset.
    """

    def __init__(self, data: Any, names: set[str]) -> None:  # noqa: ANN401
        self.mujoco, self.data, self.model = sys.modules["mujoco"], data, data.model
        self.kind = int(self.mujoco.mjtState.mjSTATE_INTEGRATION)
        # A new MjData has no contacts or constraints, whose arrays move from step to step.
        derived = fields(self.mujoco.MjData(self.model), names | {"sensordata"})
        views = [getattr(data, field) for field in derived if field not in ("qpos", "qvel", "act", "ctrl")]
        for owner in (self.model, self.model.opt):
            parameters = (getattr(owner, field) for field in fields(owner, names))
            views += [x for x in parameters if x.flags.writeable and x.nbytes <= LARGEST_PARAMETER]
        size = self.mujoco.mj_stateSize(self.model, self.kind)
        self.buffer = np.zeros(size + sum(view.size for view in views))
        self.state, *parts = np.split(self.buffer, np.cumsum([size, *(view.size for view in views)])[:-1])
        self.pairs = [(view, parts[i].reshape(view.shape)) for i, view in enumerate(views)]

    def save(self) -> bytes:
        self.mujoco.mj_getState(self.model, self.data, self.state, self.kind)
        for view, saved in self.pairs:
            saved[...] = view
        return self.buffer.tobytes()

    def load(self, snapshot: bytes) -> None:
        self.buffer[:] = np.frombuffer(snapshot)
        self.mujoco.mj_setState(self.model, self.data, self.state, self.kind)
        for view, saved in self.pairs:
            view[...] = saved


def engine_cost(copy: Copy, step: Callable[[], object]) -> float:
    """Return the nominal nanoseconds that a step spends in the engine, from the time that it simulates."""
    starts = [(data, data.time) for data in simulations(copy)]
    step()
    cost = 0.0
    for data, start in starts:
        options = data.model.opt
        stages = 4 if options.integrator == sys.modules["mujoco"].mjtIntegrator.mjINT_RK4 else 1
        evaluations = stages * max(1, round((data.time - start) / options.timestep))
        cost += evaluations * (BASE_COST + COST_PER_FREEDOM * data.model.nv)
    return cost
