"""Writes live objects as one Python file, which the compiler can read.

A function keeps its own text, on its own lines where they are free, so that messages point into the
user's file. Its globals, closure and defaults are written with the values that they have now. Of an
object, only the attributes that some function mentions are written. In any doubt it is Unwritable.
"""

from __future__ import annotations

import abc
import builtins
import collections
import functools
import math
import os
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from ._function import Function
from ._function import Unwritable as Unwritable

MAX_TEXT = 1 << 20  # the binary's limit on a file
MAX_ITEMS = 20_000
STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
# These are what a function of theirs is imported from, when it does not say so itself.
LIBRARIES = ("math", "numpy", "random", "numpy.random")
# These look into objects, of which only a part is written.
REFLECTIVE = {"dataclasses", "inspect", "operator", "_operator", "pickle", "sys"}
# Special methods that play no part once an object exists, and those that @dataclass adds.
IDLE = {"__init__", "__post_init__", "__repr__", "__str__", "__annotate__", "__annotate_func__"}
GENERATED = {"__eq__", "__hash__", "__setattr__", "__delattr__", "__getstate__", "__setstate__", "__replace__"}
DECORATORS = (property, staticmethod, classmethod)
LAST = math.inf  # the line of text that is not the user's

Block = list[tuple[float, str]]  # pieces of text that stay together, each with the line that it would like


class Exports(NamedTuple):
    """The globals that a file must define."""

    names: dict[str, Any]
    instance: object = None  # what Environment() gives


def is_library(file: str | None) -> bool:
    return file is None or file.startswith(STANDARD_LIBRARY) or "/site-packages/" in file or "/dist-packages/" in file


def in_library(module: str | None) -> bool:
    return module in sys.modules and module != "__main__" and is_library_module(sys.modules[module])


def is_library_module(module: types.ModuleType) -> bool:
    if file := getattr(module, "__file__", None):
        return is_library(file) and not module.__name__.startswith(__package__)
    return getattr(module.__spec__, "origin", None) in ("built-in", "frozen")


def write_source(exports: Exports, is_reserved: Callable[[str], bool]) -> str:
    mentioned = {"set_state", "step"}
    read = functools.cache(Function)
    try:
        while True:  # more attributes bring more functions, which mention more attributes
            writer = Writer(exports, is_reserved, frozenset(mentioned), read)
            if writer.mentions <= mentioned:
                break
            mentioned |= writer.mentions
        text = writer.text()
        compile(text, "", "exec", dont_inherit=True)
    except (RecursionError, SyntaxError) as error:
        raise Unwritable("an object that holds itself, or text that cannot be moved") from error
    if len(text.encode()) > MAX_TEXT:
        raise Unwritable("its size")
    return text


class Writer:
    def __init__(
        self,
        exports: Exports,
        is_reserved: Callable[[str], bool],
        mentioned: frozenset[str],
        read: Callable[[types.FunctionType], Function],
    ) -> None:
        self.exports, self.is_reserved, self.mentioned, self.read = exports, is_reserved, mentioned, read
        self.mentions: set[str] = set()
        self.taken = {*dir(builtins), *exports.names}
        self.objects: dict[int, tuple[str, object]] = {}  # by identity, which holding them keeps unique
        self.variables: dict[tuple[int, str], str] = {}  # by scope and name
        self.instantiated: set[type] = set()
        self.definitions: list[Block] = []  # which need nothing before them
        self.statements: list[Block] = []  # in order
        self.pending: list[Callable[[], None]] = []

        for name, value in exports.names.items():
            self.assign(name, value)
        if exports.instance is not None:
            self.class_of(exports.instance, "Environment", is_environment=True)
        while self.pending:
            self.pending.pop(0)()
        if both := [kind.__name__ for kind in self.instantiated if id(kind) in self.objects]:
            raise Unwritable(f"the class {min(both)}, which is used beside an instance of it")

    def text(self) -> str:
        lines: list[str] = []
        for block in sorted(self.definitions, key=lambda block: block[0][0]) + self.statements:
            for line, piece in block:
                if line != LAST:
                    lines += [""] * (int(line) - 1 - len(lines))
                lines += piece.split("\n")
        return "\n".join(lines) + "\n"

    def state(self, statement: str) -> None:
        self.statements.append([(LAST, statement)])

    def fresh(self, wanted: str) -> str:
        name, count = wanted if wanted.isidentifier() else "function", 1
        stem = name
        while name in self.taken or self.is_reserved(name):
            count += 1
            name = f"{stem}__{count}"
        self.taken.add(name)
        return name

    def assign(self, name: str, value: object) -> None:
        if (expression := self.expression(value, name)) != name:
            self.state(f"{name} = {expression}")

    def variable(self, scope: object, name: str, value: object) -> str:
        """Return the global that stands for a variable of a module or a closure."""
        if name in self.exports.names and self.exports.names[name] is value:
            return name
        if (id(scope), name) not in self.variables:
            is_same = self.objects.get(id(value), ("",))[0] == name and is_definition(value)
            self.variables[id(scope), name] = name if is_same else self.fresh(name)
            self.assign(self.variables[id(scope), name], value)
        return self.variables[id(scope), name]

    def expression(self, x: Any, name: str = "") -> str:
        """Return an expression for a value. An object with an identity is first given a global, by this name if any."""
        kind = type(x)
        if x is None or kind in (bool, int, str, bytes, range):
            return repr(x)
        if kind is float:
            return repr(x) if math.isfinite(x) else f'float("{x}")'
        if kind is complex:
            return f"complex({self.expression(x.real)}, {self.expression(x.imag)})"
        if kind is tuple:
            return f"({self.items(x)}{',' if len(x) == 1 else ''})"
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(x, numpy.generic) and x.dtype.kind in "biuf" and x.itemsize <= 8:
            return f"{self.expression(numpy)}.{x.dtype.name.replace('bool', 'bool_')}({self.expression(x.item())})"
        if id(x) not in self.objects:
            name = name or self.fresh(str(getattr(x, "__name__", kind.__name__.lower())))
            if is_definition(x):  # it may lead back to itself
                self.objects[id(x)] = name, x
            self.define(name, x)
            self.objects[id(x)] = name, x
        return self.objects[id(x)][0]

    def items(self, values: Any) -> str:
        if len(values) > MAX_ITEMS:
            raise Unwritable(f"a {type(values).__name__} of {len(values):,} items")
        return ", ".join(map(self.expression, values))

    def nested(self, values: object) -> str:
        return f"[{', '.join(map(self.nested, values))}]" if isinstance(values, list) else self.expression(values)

    def define(self, name: str, x: Any) -> None:
        kind, numpy = type(x), sys.modules.get("numpy")
        if kind is list:
            self.state(f"{name} = [{self.items(x)}]")
        elif kind in (set, frozenset):
            self.state(f"{name} = {kind.__name__}([{self.items(x)}])")
        elif kind is dict:
            pairs = [f"{self.expression(key)}: {self.expression(value)}" for key, value in x.items()]
            self.state(f"{name} = {{{', '.join(pairs)}}}")
        elif numpy and kind is numpy.ndarray and x.dtype.kind in "biuf" and x.itemsize <= 8 and 0 < x.size <= MAX_ITEMS:
            np, dtype = self.expression(numpy), x.dtype.name.replace("bool", "bool_")
            self.state(f"{name} = {np}.array({self.nested(x.tolist())}, dtype={np}.{dtype})")
        elif isinstance(x, types.ModuleType) and is_library_module(x):
            self.import_module(name, x.__name__)
        elif callable(x) and (place := library_of(x)):
            self.import_from(name, *place)
        elif kind is types.FunctionType:
            block: Block = []
            self.place(block, self.function(block, name, x))
        elif kind is types.MethodType and getattr(x.__self__, x.__name__, None) == x:
            self.mentions.add(x.__name__)
            self.state(f"{name} = {self.expression(x.__self__)}.{x.__name__}")
        elif kind is functools.partial:
            keywords = "".join(f", {key}={self.expression(value)}" for key, value in x.keywords.items())
            self.state(f"{name} = {self.expression(functools)}.partial({self.items([x.func, *x.args])}{keywords})")
        elif isinstance(x, type) and is_plain_named_tuple(x):
            fields: Any = vars(x)
            defaults = self.expression(tuple(fields["_field_defaults"].values()))
            arguments = f"{x.__name__!r}, {fields['_fields']}" + (f", defaults={defaults}" if defaults != "()" else "")
            self.state(f"{name} = {self.expression(collections)}.namedtuple({arguments})")
        elif is_plain_named_tuple(kind):
            self.state(f"{name} = {self.expression(kind)}({self.items(x)})")
        elif isinstance(x, type):
            self.write_class(name, x, None)
        else:
            self.state(f"{name} = {self.class_of(x, self.fresh(kind.__name__))}()")

    def import_module(self, name: str, module: str) -> None:
        if module in REFLECTIVE:
            raise Unwritable(f"its use of {module}")
        self.state(f"import {module}" if name == module else f"import {module} as {name}")
        for part in sorted(self.mentioned) if module != "numpy" else ():  # NumPy imports its own on demand
            if f"{module}.{part}" in sys.modules:
                self.state(f"import {module}.{part} as {self.fresh(part)}")

    def import_from(self, name: str, module: str, member: str) -> None:
        if module in REFLECTIVE:
            raise Unwritable(f"its use of {module}")
        if module == "builtins":
            self.state(f"{name} = {member}")
        else:
            self.state(f"from {module} import {member}" + ("" if name == member else f" as {name}"))

    def place(self, block: Block, needs_values: bool) -> None:
        (self.statements if needs_values else self.definitions).append(block)

    def function(self, block: Block, name: str, live: Any, indent: str = "", decorator: str = "") -> bool:
        """Have a definition added to a block, and report whether its defaults need other statements first."""
        is_ours = live.__globals__.get("__package__") == __package__
        if not is_ours and is_library(live.__code__.co_filename):
            raise Unwritable(f"{live.__qualname__}, which a library made")
        function = self.read(live)
        self.mentions |= function.names
        known = len(self.objects)
        defaults = [self.expression(x) for x in live.__defaults__ or ()]
        keyword_defaults = {key: self.expression(x) for key, x in (live.__kwdefaults__ or {}).items()}
        if vars(live).keys() & (self.mentioned - {"__wrapped__"}):
            raise function.refusal("it has attributes")

        def finish() -> None:
            line, body = function.body(self.rename(function))
            text = f"{indent}def {name}({function.parameters(defaults, keyword_defaults)}):{body}"
            if decorator:
                line, text = line - 1, f"{indent}@{decorator}\n{text}"
            block.append((LAST if is_ours else line, text))

        self.pending.append(finish)
        texts = [*defaults, *keyword_defaults.values()]
        return len(self.objects) > known or any(n in text for n, _ in self.objects.values() for text in texts)

    def rename(self, function: Function) -> dict[str, str]:
        """Write the variables that a function uses, and return those that have other names here."""
        live, names = function.live, {}
        for name in sorted(function.globals):
            if name in live.__globals__:
                names[name] = self.variable(live.__globals__, name, live.__globals__[name])
            elif not hasattr(builtins, name):
                raise function.refusal(f"{name} is not defined")
        for name, cell in zip(live.__code__.co_freevars, live.__closure__ or ()):
            try:
                contents = cell.cell_contents
            except ValueError:
                raise function.refusal(f"{name} is not defined") from None
            names[name] = self.variable(cell, name, contents)
        if function.locals & {new for old, new in names.items() if new != old}:
            raise function.refusal("its names clash")
        return {old: new for old, new in names.items() if new != old}

    def class_of(self, instance: object, name: str, is_environment: bool = False) -> str:
        """Write a class whose constructor gives the instance as it is now."""
        if not isinstance(instance, types.ModuleType):
            self.instantiated.add(type(instance))
        self.write_class(name, type(instance), instance, is_environment)
        return name

    def write_class(self, name: str, kind: type, instance: object, is_environment: bool = False) -> None:
        own = dict(getattr(instance, "__dict__", {})) if instance is not None else {}
        methods: Block = []
        attributes, needs_values = {}, False
        for key, member in sorted({**members(kind), **own}.items()):
            is_special = key.startswith("__") and key.endswith("__")
            is_method = key not in own and isinstance(member, (types.FunctionType, *DECORATORS))
            is_idle = key in IDLE or key in GENERATED and hasattr(kind, "__dataclass_fields__")
            if is_special:
                wanted = is_method and not (is_idle and instance is not None)
            else:
                wanted = key in self.mentioned or is_environment and is_method and self.is_reserved(key)
            if not wanted:
                continue
            if key in ("__setattr__", "__new__"):  # they would act on the values a second time
                raise Unwritable(f"{kind.__name__}.{key}")
            if is_method:
                needs_values |= self.method(methods, key, member)
            elif isinstance(member, types.MemberDescriptorType) and instance is not None:  # a slot
                attributes.update({key: getattr(instance, key)} if hasattr(instance, key) else {})
            elif hasattr(type(member), "__get__") and key not in own:
                raise Unwritable(f"the attribute {kind.__name__}.{key}")
            else:
                attributes[key] = member

        values = {key: self.expression(value) for key, value in attributes.items()}
        block: Block = []
        self.place(block, needs_values)
        if instance is None:
            for key, value in values.items():
                self.state(f"{name}.{key} = {value}")

        def finish() -> None:
            methods.sort()
            block.extend([(methods[0][0] - 1 if methods else LAST, f"class {name}:"), *methods])
            settings = "; ".join(f"self.{key} = {value}" for key, value in values.items())
            block.append((LAST, f" def __init__(self): {settings or 'pass'}" if instance is not None else " pass"))

        self.pending.append(finish)

    def method(self, block: Block, name: str, member: Any) -> bool:
        """Add a method. Its header has one space before it, which is less than any body has."""
        decorator = type(member).__name__ if type(member) in DECORATORS else ""
        if isinstance(member, property) and member.fset:
            raise Unwritable(f"the property {name}, which can be set")
        live = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        if not isinstance(live, types.FunctionType) or not (decorator or live is member):
            raise Unwritable(f"the method {name}")
        return self.function(block, name, live, " ", decorator)


def is_definition(x: object) -> bool:
    return isinstance(x, (types.FunctionType, types.ModuleType, type))


def is_plain_named_tuple(kind: type) -> bool:
    """Tell whether a class is a named tuple that adds nothing to what namedtuple gave it."""
    if kind.__bases__ != (tuple,) or "_fields" not in vars(kind):
        return False
    given = vars(collections.namedtuple("Given", ())).keys() | {*vars(kind)["_fields"]}
    functions = [x for x in vars(kind).values() if isinstance(x, types.FunctionType)]
    is_inherited = all(
        is_library(f.__code__.co_filename) or f.__name__ in ("__new__", "__annotate__") for f in functions
    )
    return is_inherited and all(name in given or name.startswith("__") for name in vars(kind))


def library_of(x: object) -> tuple[str, str] | None:
    """Return the installed module that an object can be imported from, and its name there."""
    name = getattr(x, "__name__", None)
    for module in (*LIBRARIES, getattr(x, "__module__", None)) if isinstance(name, str) else ():
        if module and name and in_library(module) and vars(sys.modules[module]).get(name) is x:
            return module, name
    return None


def members(kind: type) -> dict[str, Any]:
    """Return the attributes of a plain class of the user's, with those that it inherits."""
    if kind in (types.ModuleType, types.SimpleNamespace):
        return {}
    bases = [base for base in kind.__mro__ if base not in (object, abc.ABC)]
    if type(kind) not in (type, abc.ABCMeta) or not bases or any(in_library(base.__module__) for base in bases):
        raise Unwritable(f"an object of the class {kind.__name__}")
    return {name: member for base in reversed(bases) for name, member in vars(base).items()}
