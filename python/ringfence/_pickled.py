"""Hands over live objects as pickles, with the Python that loads them."""

from __future__ import annotations

import hashlib
import importlib
import io
import os
import pickle
import sys
import types
from typing import Any

from ._errors import Error
from ._function import find
from ._source import Exports, is_library

LOADER = """\
import pickle

import linecache, os, sys

# A copy of live objects, with the SHA-256 {digest}.
sys.path[:] = {path!r}
with open(os.path.splitext(__file__)[0] + ".pickle", "rb") as file:
    linecache.cache.update(pickle.load(file))
    pickled = file.read()

"""


def write_exports(path: str, exports: Exports, reason: str) -> str:
    """Write a pickle, and return a file's text that defines the exports from it."""
    names, instance = dict(exports.names), exports.instance
    if instance is not None:
        names["Environment"] = lambda: instance
    text = write(path, names, f"the object cannot be written as source, because of {reason}")
    text += "live = pickle.loads(pickled)\n" + "".join(f"{name} = live[{name!r}]\n" for name in names)
    # A world's state is carried only where this module holds it.
    return text + "scopes = [x.__globals__ for x in live.values() if hasattr(x, '__globals__')]\n"


def write_environment(path: str, env: object) -> str:
    text = write(path, env, "it is an environment")
    return text + "import gymnasium\n\ndef make() -> gymnasium.Env:\n    return pickle.loads(pickled)\n"


def write(path: str, value: object, reason: str) -> str:
    try:
        cloudpickle = importlib.import_module("cloudpickle")
    except ModuleNotFoundError:
        raise Error(f"this needs `pip install cloudpickle`: {reason}") from None
    # By name, a worker would import the user's modules afresh, and miss what has changed in them or on disk.
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [m for name, m in list(sys.modules.items()) if name not in registered and is_users(name, m)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        data, functions = dump(cloudpickle.Pickler, value)
    except Exception as error:
        raise Error(f"the live object cannot be copied to a worker ({error}); give its file instead") from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
    with open(path + ".pickle", "wb") as file:
        pickle.dump(sources(functions), file)
        file.write(data)
    return LOADER.format(digest=hashlib.sha256(data).hexdigest(), path=list(map(os.path.abspath, sys.path)))


def sources(functions: list[types.FunctionType]) -> dict[str, object]:
    """Return entries for a worker's linecache, which the compiler of environments reads.

    A notebook's cells are nowhere on disk. A file that no longer matches its functions is given as empty.
    """
    files: dict[str, list[str]] = {}
    for function in functions:
        file = function.__code__.co_filename
        if not is_library(file) and files.get(file) != []:
            lines, definition = find(function)
            files[file] = lines if definition else []
    return {file: (0, None, lines, file) for file, lines in files.items()}


def is_users(name: str, module: object) -> bool:
    if type(module) is not types.ModuleType or vars(module).get("__name__") != name:
        return False
    if name.partition(".")[0] == "gymnasium":  # even from a checkout, its classes must be the worker's
        return False
    file = vars(module).get("__file__")
    return isinstance(file, str) and file.endswith(".py") and not is_library(file)


def dump(base: Any, value: object) -> tuple[bytes, list[types.FunctionType]]:
    """Return a pickle, and the functions in it."""
    functions: list[types.FunctionType] = []
    ezpickle: Any = getattr(sys.modules.get("gymnasium.utils"), "EzPickle", ())

    class Pickler(base):  # type: ignore[misc]
        def reducer_override(self, x: Any) -> object:
            if isinstance(x, types.FunctionType):
                functions.append(x)
            if isinstance(x, ezpickle) and type(x).__getstate__ is ezpickle.__getstate__:
                return reduce_whole(base, x)
            return super().reducer_override(x)

    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue(), functions


def reduce_whole(base: Any, env: Any) -> object:
    """Keep the attributes too. Gymnasium's EzPickle keeps only the arguments, and would lose any later change."""
    attributes = {}
    for name, value in vars(env).items():
        try:
            base(io.BytesIO()).dump(value)
        except Exception:  # such as Box2D's bodies, which the constructor makes again
            continue
        attributes[name] = value

    def restore(env: Any, state: tuple[object, dict[str, object]]) -> None:
        env.__setstate__(state[0])
        vars(env).update(state[1])

    return object.__new__, (type(env),), (env.__getstate__(), attributes), None, None, restore
