"""Describes an environment for the compiler: its objects, and the source of their code. See package envspec."""

from __future__ import annotations

import ast
import collections
import dataclasses
import enum
import functools
import linecache
import random
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from ringfence_mask import KeepsMask
from ringfence_wire import Header, orders

MAX_ITEMS, MAX_OBJECTS = 100_000, 400_000
PYTHON = sysconfig.get_paths()["stdlib"]
# The compiler calls these special methods, and a class that has one of the others is opaque.
OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
CALLED = [*OPERATORS, *("r" + name for name in OPERATORS)]
CALLED += "call getitem setitem contains eq bool getattr neg abs len iter post_init".split()
UNSUPPORTED = [*("i" + name for name in OPERATORS), *"setattr getattribute new ne get set array".split()]
GENERATORS: dict[type, str] = {
    np.random.Generator: "numpy.random.Generator",
    np.random.RandomState: "numpy.random.RandomState",
    random.Random: "random.Random",
}
CONTAINERS = (tuple, list, set, frozenset)


def special(names: list[str]) -> set[str]:
    return {f"__{name}__" for name in names}


def type_name(kind: type) -> str:
    return "numpy." + np.dtype(kind).name if issubclass(kind, np.generic) else kind.__name__


def is_number(x: object) -> bool:
    return type(x) in (bool, int, float) or isinstance(x, (np.bool_, np.integer, np.floating))


def digits(x: Any) -> str:  # noqa: ANN401
    return repr(float(x))


def attributes(x: object) -> dict[str, object]:
    slots = (name for kind in type(x).__mro__ for name in vars(kind).get("__slots__") or ())
    held = {name: getattr(x, name) for name in slots if not name.startswith("__") and hasattr(x, name)}
    return {**held, **getattr(x, "__dict__", {})}


@functools.cache
def is_library(module: str) -> bool:
    """Report whether a module is Python's or NumPy's, which the compiler knows by name or not at all."""
    path = getattr(sys.modules.get(module), "__file__", None)
    if path is None:
        return module in sys.builtin_module_names
    return module.split(".")[0] == "numpy" or (path.startswith(PYTHON) and "-packages" not in path[len(PYTHON) :])


@functools.cache
def is_compiled(package: str) -> bool:
    """Report whether a package has machine code, so that its source is not worth reading."""
    modules = [module for name, module in list(sys.modules.items()) if name.split(".")[0] == package]
    return any(str(vars(module).get("__file__")).endswith((".so", ".pyd")) for module in modules if module)


def is_readable(module: object) -> bool:
    return isinstance(module, str) and not is_library(module) and not is_compiled(module.split(".")[0])


def library_name(x: object) -> str | None:
    """Return the name by which a function or class of Python's or NumPy's is imported."""
    name = getattr(x, "__name__", None)
    for module in ("builtins", "math", "numpy", "numpy.linalg", "numpy.random", getattr(x, "__module__", None)):
        if isinstance(name, str) and is_library(module or "") and vars(sys.modules[module or ""]).get(name) is x:
            return name if module == "builtins" else f"{str(module).lstrip('_')}.{name}"
    return f"random.{name}" if vars(random).get(str(name)) is x else None


def file_name(variables: Mapping[str, Any]) -> str:
    """Return a module's path within its package."""
    depth = str(variables.get("__name__")).count(".") + 1 + ("__path__" in variables)
    return "/".join(str(variables.get("__file__") or variables.get("__name__")).split("/")[-depth:])


def definitions(node: ast.AST, owner: str = "") -> Iterator[tuple[ast.FunctionDef | ast.Lambda, str]]:
    """Yield each function in a tree, with the name of the class around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.Lambda)):
            yield child, owner
        yield from definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


@functools.cache
def sources(path: str) -> dict[tuple[str, int], Header | None]:
    """Return the source of each function in a file by its name and first line, or None if two share those."""
    own = {f"<{module['name']}>": module["text"] for module in orders["modules"]}
    lines = own[path].splitlines(keepends=True) if path in own else linecache.getlines(path)
    found = dict[tuple[str, int], Any]()
    for node, owner in definitions(ast.parse("".join(lines))):
        text = [line.encode() for line in lines[node.lineno - 1 : node.end_lineno]]
        if isinstance(node, ast.Lambda):
            text[-1] = text[-1][: node.end_col_offset] + b")"
            text[0] = b"(" + text[0][node.col_offset :]
            key = "<lambda>", node.lineno
        else:
            key = node.name, min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
        found[key] = None if key in found else {"text": b"".join(text).decode(), "line": node.lineno, "kind": owner}
    return found


def mentions(code: types.CodeType) -> Iterator[str]:
    """Yield the names that code may look up."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, types.CodeType):
            yield from mentions(constant)


class Description:
    """The objects that step and reset can reach. Of Gymnasium's own attributes, it takes those that code mentions."""

    def __init__(self, env: object) -> None:
        self.objects: list[Header] = []
        self.live: list[Any] = []  # the objects themselves
        self.places: dict[object, int] = {}
        self.mentioned = {"step", "reset"} | special(CALLED)
        self.namespaces: list[tuple[Header, dict[str, object], bool]] = []  # with what is yet to be described
        self.add(env)
        described = 0
        while described != len(self.objects):
            described = len(self.objects)
            for namespace in self.namespaces:  # which grows meanwhile
                self.fill(*namespace)
        self.freeze_views()

    def fill(self, entry: Header, waiting: dict[str, object], everything: bool) -> None:
        for name in sorted(waiting) if "type" in entry else ():  # it may have turned out to be opaque
            if name in self.mentioned or (everything and not name.startswith("__")):
                entry["attributes"][name] = self.add(waiting.pop(name))

    def add(self, x: object) -> int:
        key: object = id(vars(x) if isinstance(x, (types.ModuleType, Globals)) else x)
        if is_number(x) or type(x) in (str, bytes):
            key = type(x), repr(x)
        if key not in self.places:
            self.places[key] = len(self.objects)
            entry: Header = {"type": "pending"}
            self.objects.append(entry)
            self.live.append(x)
            if len(self.objects) > MAX_OBJECTS or not self.describe(entry, x):
                entry.clear()
                entry["text"] = library_name(x) or f"a {type(x).__module__.split('.')[0]}.{type(x).__name__}"
                if isinstance(x, (types.ModuleType, types.FunctionType, type)):
                    entry["text"] = x.__name__
        return self.places[key]

    def holding(self, entry: Header, items: list[Any], **fields: object) -> bool:
        """Describe something that is opaque if one of its items is."""
        if len(items) > 2 * MAX_ITEMS:
            return False
        entry.update(fields, items=list(map(self.add, items)))
        return all("type" in self.objects[i] for i in entry["items"])

    def naming(self, entry: Header, variables: Mapping[str, object], everything: bool) -> None:
        entry["attributes"] = {name: -1 for name in variables if not name.startswith("__")}
        self.namespaces.append((entry, dict(variables), everything))

    def describe(self, entry: Header, x: Any) -> bool:  # noqa: ANN401, PLR0911, C901
        """Fill in the entry for x, and report whether that could be done."""
        kind = type(x)
        if x is None:
            entry.update(type="none")
        elif is_number(x):
            entry.update(type=type_name(kind), text=digits(x) if abs(x) < 1 << 53 or "float" in kind.__name__ else "")
            return bool(entry["text"])
        elif kind in (str, np.str_):
            entry.update(type="str", text=x)
        elif kind in (bytes, np.bytes_):
            entry.update(type="bytes", text=x.decode("latin-1"))
        elif kind in CONTAINERS:
            return self.holding(entry, list(x) if kind in (tuple, list) else sorted(x, key=repr), type=kind.__name__)
        elif kind is collections.deque:
            return self.holding(entry, list(x), type="deque", text=str(-1 if x.maxlen is None else x.maxlen))
        elif kind in (dict, collections.OrderedDict, collections.defaultdict):
            factory = library_name(x.default_factory) if kind is collections.defaultdict else ""
            items = [part for pair in x.items() for part in pair]
            return factory is not None and self.holding(entry, items, type="dict", text=factory)
        elif kind in (range, slice):
            return self.holding(entry, [x.start, x.stop, x.step], type=kind.__name__)
        elif kind is np.ndarray:
            return self.array(entry, x)
        elif isinstance(x, np.dtype):
            entry.update(type="dtype", kind="numpy." + x.name)
        elif kind in GENERATORS:
            entry.update(type="generator", kind=GENERATORS[kind])
        else:
            return self.code(entry, x)
        return True

    def array(self, entry: Header, x: np.ndarray[Any, Any]) -> bool:
        if x.size > MAX_ITEMS or x.dtype.kind not in "biufSU":
            return False
        if x.dtype.kind in "SU":
            return self.holding(entry, x.ravel().tolist(), type="labels", shape=x.shape)
        text = " ".join(map(digits, x.ravel().tolist()))
        entry.update(type="array", kind="numpy." + x.dtype.name, shape=x.shape, text=text)
        return x.dtype.kind == "f" or bool(np.all(np.abs(x.astype(float)) < 1 << 53))

    def code(self, entry: Header, x: Any) -> bool:  # noqa: ANN401, PLR0911
        """Describe a module, a function, a class, or an instance of one."""
        if isinstance(x, types.ModuleType) and is_library(x.__name__):
            entry.update(type="library", text=x.__name__)
        elif isinstance(x, types.ModuleType):
            return is_readable(x.__name__) and self.module(entry, vars(x))
        elif isinstance(x, Globals):
            return self.module(entry, vars(x))
        elif type(x).__name__ == "Logger" and type(x).__module__ == "logging":
            entry.update(type="library", text="logging.Logger()")
        elif callable(x) and (name := library_name(x)):
            entry.update(type="library", text=name)
        elif isinstance(x, types.FunctionType) and hasattr(x, "registry"):
            cases = [(kind, case) for kind, case in vars(x)["registry"].items() if is_readable(kind.__module__)]
            entry.update(type="dispatcher", text=x.__name__, items=[self.add(part) for case in cases for part in case])
        elif isinstance(x, types.FunctionType) and not is_instrument(x):
            return self.function(entry, x)
        elif isinstance(x, types.FunctionType) or type(x).__name__ == "_lru_cache_wrapper":
            return hasattr(x, "__wrapped__") and self.describe(entry, x.__wrapped__)
        elif isinstance(x, types.MethodType):
            return self.holding(entry, [x.__self__, x.__func__], type="method")
        elif isinstance(x, property):
            return self.holding(entry, [x.fget, x.fset][: 1 + bool(x.fset)], type="property", kind="property")
        elif isinstance(x, (staticmethod, classmethod)):
            return self.holding(entry, [x.__func__], type="property", kind=type(x).__name__)
        elif isinstance(x, type):
            return self.kind(entry, x)
        else:
            return self.instance(entry, x)
        return True

    def module(self, entry: Header, variables: dict[str, Any]) -> bool:
        entry.update(type="module", text=file_name(variables), attributes={})
        self.namespaces.append((entry, dict(variables), False))
        return True

    def function(self, entry: Header, x: types.FunctionType) -> bool:
        code = x.__code__
        source = is_readable(x.__globals__.get("__name__")) and sources(code.co_filename).get(
            (code.co_name, code.co_firstlineno)
        )
        if not source:
            return False
        self.mentioned.update(mentions(code))
        module = self.add(Globals(x.__globals__))
        positional = list(map(self.add, x.__defaults__ or ()))
        keywords = {name: self.add(value) for name, value in (x.__kwdefaults__ or {}).items()}
        names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        defaults = [-1] * (code.co_argcount - len(positional)) + positional + [keywords.get(name, -1) for name in names]
        entry.update(source, type="function", items=[module, *defaults])
        cells = zip(code.co_freevars, x.__closure__ or ())  # noqa: B905 (Python 3.9 has no strict zip)
        entry["attributes"] = {n: -1 if cell == types.CellType() else self.add(cell.cell_contents) for n, cell in cells}
        return True

    def kind(self, entry: Header, x: type) -> bool:
        if not is_readable(x.__module__):
            return False
        entry.update(type="class", text=x.__name__)
        variables = {name: value for name, value in vars(x).items() if not is_generated(value)}
        bases = [base for base in x.__mro__[1:-1] if base.__module__ not in ("typing", "abc", "collections.abc")]
        if issubclass(x, enum.Enum):
            entry.update(kind="int enum" if issubclass(x, int) else "enum", names=[member.name for member in x])
            self.naming(entry, {n: v for n, v in {**variables, **x.__members__}.items() if n[0] != "_"}, True)
            return not issubclass(x, (str, enum.Flag))
        if issubclass(x, tuple) and hasattr(x, "_fields"):
            entry.update(kind="namedtuple", names=x._fields)
            self.naming(entry, {**variables, **vars(x).get("_field_defaults", {})}, True)
            return x.__bases__ == (tuple,)
        if issubclass(x, BaseException):
            entry.update(kind="exception")
        elif dataclasses.is_dataclass(x) and "__init__" not in variables:
            fields = dataclasses.fields(x)
            entry.update(kind="dataclass", names=[field.name for field in fields])
            entry.update(frozen=vars(x).get("__dataclass_params__", x).frozen)
        if not issubclass(x, (gym.Env, gym.Space)) and "__init__" in variables:
            self.mentioned.add("__init__")
        elif issubclass(x, (gym.Env, gym.Space)):
            variables.pop("__init__", None)  # it has run, and mentions much that a step does not
        self.naming(entry, variables, not x.__module__.startswith("gymnasium."))
        for mixin in (base for base in x.__mro__ if base.__module__ == "collections.abc"):
            lent = (name for name, method in vars(mixin).items() if getattr(x, name, None) is method)
            entry["attributes"].update(dict.fromkeys(lent, -1))
        return self.holding(entry, bases) and not variables.keys() & special(UNSUPPORTED)

    def instance(self, entry: Header, x: object) -> bool:
        if isinstance(x, enum.Enum):
            return self.holding(entry, [type(x), x.value], type="member", text=x.name)
        if isinstance(x, tuple):
            return self.holding(entry, [type(x), *x], type="record")
        known = self.holding(entry, [type(x)], type="instance")
        if not known or (is_library(type(x).__module__) and type(x) is not types.SimpleNamespace):
            return False
        self.naming(entry, attributes(x), not type(x).__module__.startswith("gymnasium."))
        return True

    def freeze_views(self) -> None:
        """Mark the arrays that share memory, since the compiler gives each its own."""
        owners: dict[int, list[Header]] = {}
        for entry, x in zip(self.objects, self.live):  # noqa: B905
            if entry.get("type") == "array":
                owners.setdefault(id(x if x.base is None else x.base), []).append(entry)
        for entries in owners.values():
            for entry in entries if len(entries) > 1 else ():
                entry["frozen"] = True


class Globals:
    """The variables of a module, which need not be among those imported."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.__dict__ = variables


def is_instrument(x: types.FunctionType) -> bool:
    """Report whether a function is one of ours that only watches another."""
    module = str(x.__globals__.get("__name__"))
    return module.startswith("ringfence_") and module != KeepsMask.__module__


def is_generated(x: object) -> bool:
    """Report whether x is a method or a field that a dataclass, a named tuple or __slots__ added."""
    x = getattr(x, "__wrapped__", x) if isinstance(x, types.FunctionType) else x
    if isinstance(x, types.FunctionType) and x.__module__ != KeepsMask.__module__:
        return x.__code__.co_filename.startswith("<") or is_library(str(x.__globals__.get("__name__")))
    return type(x).__name__ in ("member_descriptor", "getset_descriptor", "_tuplegetter")
