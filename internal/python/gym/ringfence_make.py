"""Makes the environment that a user names: a registered id, module:Class, or a file with or without :Class."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from ringfence_causes import refusal
from ringfence_wire import Header, orders

UNREGISTERED = "Unregistered-v0"
MAX_DOCUMENTATION = 16_000  # characters


def make(recipe: Header) -> gym.Env[Any, Any]:
    """Return a new instance, in its wrappers."""
    arguments: dict[str, Any] = {name: typed(name, text) for name, text in recipe["kwargs"].items()}
    kind = find_class(recipe["id"])
    if kind is None:
        return gym.make(recipe["id"], **{"disable_env_checker": True, **arguments})
    if inspect.isfunction(kind):
        check_arguments(kind, dict(arguments))
        limit = arguments.pop("max_episode_steps", None)
        if not isinstance(env := kind(**arguments), gym.Env):
            raise refusal(f"{kind.__name__} returned a {type(env).__name__}, not a gymnasium.Env")
        return gym.wrappers.TimeLimit(env, limit) if limit else env
    spec = spec_of(kind)
    own = {}
    if "max_episode_steps" in arguments and "max_episode_steps" in inspect.signature(kind).parameters:
        own["max_episode_steps"] = arguments["max_episode_steps"]  # which gym.make would keep for itself
    spec = dataclasses.replace(spec, entry_point=kind, kwargs={**spec.kwargs, **own})
    check_arguments(kind, {**spec.kwargs, **arguments})
    return gym.make(spec, **{"disable_env_checker": True, **arguments})


def about(env: gym.Env[Any, Any]) -> str:
    """Return what an environment says of itself, for a language model. None of it is source code."""
    kind, spec = type(env.unwrapped), env.unwrapped.spec
    name = spec.id if spec and spec.id != UNREGISTERED else kind.__name__
    lines = [f"This is the Gymnasium environment {name}."]
    settings = {key: value for key, value in (spec.kwargs if spec else {}).items() if type(value) in (bool, int, float)}
    if settings:
        lines.append(f"It was made with {settings}.")
    lines += [f"Observation space: {env.observation_space!s:.2000}", f"Action space: {env.action_space!s:.2000}"]
    # Only the class's own documentation, or a parent's; that of gym.Env is about the interface.
    own = (base.__doc__ for base in kind.__mro__ if issubclass(base, gym.Env) and base is not gym.Env)
    text = inspect.cleandoc(next(filter(None, own), ""))
    text = re.sub(r"(?ims)^#+ *(version history|references|vectorized environment)\b.*?(?=^#+ |\Z)", "", text)
    return "\n".join([*lines, "", text[:MAX_DOCUMENTATION]]).strip()


def typed(name: str, text: str) -> object:
    """Read a keyword argument as a Python literal or JSON, or else as the text itself."""
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    with contextlib.suppress(ValueError):
        return float(text) if text in ("inf", "-inf") else json.loads(text)
    if text.startswith(("[", "(", "{")):
        raise refusal(f"the knob {name} is not a Python literal; quote any text inside {text[:64]}")
    return text


@functools.cache
def find_class(name: str) -> Any:  # noqa: ANN401
    """Return the class that is named, or the function that makes the environment, or None for a registered id."""
    if name.endswith(".py"):
        return only_class(import_file(name), name)
    place, _, attribute = name.rpartition(":")
    if not place or not attribute.isidentifier():
        return None
    module = import_file(place) if place.endswith(".py") else importlib.import_module(place)
    if is_environment(kind := getattr(module, attribute, None)) or inspect.isfunction(kind):
        # An id without a version may be spelt like its class, and then the registration decides.
        return None if is_registered(attribute) and not place.endswith(".py") else kind
    if is_registered(attribute) and not place.endswith(".py"):
        return None
    found = ", ".join(kind.__name__ for kind in environments(module)) or "none"
    raise refusal(f"{attribute} is not a subclass of gymnasium.Env, nor a registered id; the classes here: {found}")


def is_registered(name: str) -> bool:
    return any(spec.name == name for spec in gym.registry.values())


def import_file(path: str) -> ModuleType:
    """Import a file as Python would run it: beside its own modules, whose lines are then named in errors."""
    orders.update(folder=os.path.dirname(os.path.abspath(path)), given_folder=os.path.dirname(path))
    sys.path.insert(0, orders["folder"])
    name = os.path.basename(path).removesuffix(".py")
    while name in sys.modules:
        name += "_"
    spec: Any = importlib.util.spec_from_file_location(name, os.path.abspath(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def is_environment(x: object) -> bool:
    return isinstance(x, type) and issubclass(x, gym.Env) and not issubclass(x, gym.Wrapper)


def environments(module: ModuleType) -> list[type]:
    """Return the classes that a module defines and that can be run."""
    own = [x for x in vars(module).values() if is_environment(x) and x.__module__ == module.__name__]
    return [x for x in dict.fromkeys(own) if not inspect.isabstract(x) and x.step is not gym.Env.step]


def only_class(module: ModuleType, path: str) -> type:
    found = environments(module)
    if not found:
        raise refusal(
            "it defines no subclass of gymnasium.Env with a step method, "
            "nor the HORIZON, ACTIONS, START and functions of a world file"
        )
    if len(found) > 1:
        names = [kind.__name__ for kind in found]
        raise refusal(f"it defines {len(names)} environments, {', '.join(names)}; choose one, as in {path}:{names[0]}")
    return found[0]


def spec_of(kind: type) -> EnvSpec:
    """Return the class's registration if it has just one, since that may hold its time limit."""
    points = (kind, f"{kind.__module__}:{kind.__name__}")
    specs = [spec for spec in gym.registry.values() if spec.entry_point in points]
    return specs[0] if len(specs) == 1 else EnvSpec(UNREGISTERED)


def check_arguments(kind: Callable[..., Any], arguments: dict[str, Any]) -> None:
    signature = inspect.signature(kind)
    for name in {"max_episode_steps", "disable_env_checker"} - signature.parameters.keys():
        arguments.pop(name, None)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        knobs = ", ".join(signature.parameters) or "none"
        raise refusal(f"{kind.__name__}: {error}; its knobs, set as in FILE:name=value, are: {knobs}") from None
