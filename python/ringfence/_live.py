"""Puts live objects in files, which are all that the binary knows.

Code is written out as Python where it can be, so that it may compile, and is pickled otherwise.
Only this process writes those pickles, in a folder that only its user can open.
"""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import sys
import tempfile
import types
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from . import _data
from ._commands import CONSTANTS, ENDING, FUNCTIONS
from ._errors import Error
from ._source import Exports, Unwritable, write_source

VARIADIC = 4  # inspect.CO_VARARGS; that module takes long to import
PREFIX = "live_"  # keeps a file from shadowing a module


class Folder:
    """The files of one call's live objects. They last as long as this object."""

    def __init__(self) -> None:
        self.path = os.path.realpath(tempfile.mkdtemp(prefix="ringfence-"))
        self.has_model = False
        self.reasons: dict[str, str] = {}  # for pickling, by the words that the binary will use
        weakref.finalize(self, remove, self.path, os.getpid())

    def rename(self, event: str) -> str:
        for words, reason in self.reasons.items():
            event = event.replace(escape(words), escape(reason))
        return event.replace(escape(f"{self.path}/{PREFIX}"), "<live>/")

    def rename_in_page(self, page: str) -> str:
        return page.replace(f"{self.path}/{PREFIX}", "&lt;live&gt;/")

    def add(self, role: str, value: object) -> str:
        """Write an object, and return the argument that names it."""
        if role == "log":
            return _data.write_log(self.new_path("log"), value)
        if role == "points":
            return _data.write_points(self.new_path("points"), value)
        gymnasium = sys.modules.get("gymnasium")
        if role == "world" and gymnasium and isinstance(value, type) and issubclass(value, gymnasium.Env):
            value = value()
        if role == "world" and gymnasium and isinstance(value, gymnasium.Env):
            from ._pickled import write_environment

            path = self.new_path(value.spec.id if value.spec else type(value.unwrapped).__name__)
            return write(path, write_environment(path, value)) + ":make"

        self.has_model |= role == "model"
        path = self.new_path(getattr(value, "__name__", type(value).__name__))
        exports = planner_exports(value) if role == "planner" else model_exports(value, role)
        try:
            return write(path, write_source(exports, is_reserved))
        except Unwritable as reason:
            from ._pickled import write_exports

            self.reasons[f"{path}.py:1: import pickle"] = str(reason)
            return write(path, write_exports(path, exports, str(reason)))

    def new_path(self, name: str) -> str:
        """Return a path without a suffix."""
        stem = PREFIX + re.sub(r"\W+", "_", name).strip("_")
        taken = {file.partition(".")[0] for file in os.listdir(self.path)}
        while stem in taken:
            stem += "_"
        return os.path.join(self.path, stem)


def remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(path, ignore_errors=True)


def escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def write(path: str, text: str) -> str:
    with open(path + ".py", "w", encoding="utf-8") as file:
        file.write(text)
    return file.name


def is_function_name(name: str) -> bool:
    return name in FUNCTIONS or re.match(ENDING, name) is not None


def is_reserved(name: str) -> bool:
    """Tell whether a global of this name means something to ringfence."""
    return is_function_name(name) or name in (*CONSTANTS, "Environment", "MODE", "plan")


def planner_exports(planner: Any) -> Exports:
    plan = getattr(planner, "plan", planner)
    if not callable(plan) or isinstance(planner, type):
        raise Error(f"a planner is a name, a path, or plan(model, state, rng), not a {type(planner).__name__}")
    return Exports({"plan": plan})


def model_exports(model: Any, role: str) -> Exports:
    """Return the globals that a file would need, to mean what the object does."""
    if isinstance(model, type):
        model = model()
    names = list(model) if isinstance(model, Mapping) else dir(model)
    get: Any = model.get if isinstance(model, Mapping) else functools.partial(getattr, model)
    constants = {name: get(name) for name in CONSTANTS if role == "world" and name in names}
    if "set_state" in names and "step_batch" not in names:
        return Exports(constants, model)

    members = {name: get(name) for name in names if isinstance(name, str) and is_function_name(name)}
    functions = {name: x for name, x in members.items() if callable(x) or (name == "terminal" and x is None)}
    if "Environment" in names and not {"reward", "reward_func", "step_batch"} & functions.keys():
        return Exports({**constants, **functions}, get("Environment")())
    is_module = isinstance(model, types.ModuleType)
    if "step" in functions and not {"reward", "step_batch"} & functions.keys() and not is_module:
        step = functions.pop("step")
        return Exports({**constants, **functions}, environment_of(step, model))
    if functions:
        return Exports({**constants, **functions})
    if callable(model) and role == "model":
        if "batch" in getattr(getattr(model, "func", model), "__name__", ""):
            return Exports({"step_batch": model})
        return Exports({}, environment_of(model, model))
    raise Error(f"a {type(model).__name__} is no {role}: it has no step, step_batch or transition")


def environment_of(function: Callable[[Any, Any], Any], model: object) -> object:
    """Adapt function(state, action), which gives the next state, the reward and whether the episode is over."""
    code = getattr(function, "__code__", None)
    count = 3 if isinstance(function, types.MethodType) else 2
    if code and code.co_argcount < count and not code.co_flags & VARIADIC:
        advice = "step(state, action), step_batch(states, actions), or set_state(state) beside step(action)"
        raise Error(f"a {type(model).__name__} is no model: it needs {advice}")

    class Adapter:
        def set_state(self, state: object) -> None:
            self.state = state

        def step(self, action: object) -> object:
            return function(self.state, action)

    return Adapter()
