"""Puts objects back as they were, in place, so that each transition meets them as if newly copied.

In place is cheaper than deepcopy, and keeps closures and bound methods pointing at the right object.
"""

from __future__ import annotations

import collections
import enum
import sys
import types
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import chain
from operator import is_, not_, setitem
from typing import Any, NamedTuple

from ringfence_chance import generator_types

# A variable that takes more than about this many small copies to put back is presumed constant.
LARGE = 64
SCALARS = (enum.Enum, str, bytes, int, float, complex, type(None))

Held = list[tuple[str, Any]]  # objects, each with the suffix that names it


class Part(NamedTuple):
    """One mutable container."""

    read: Callable[[], Any]
    write: Callable[[Any], object]
    saved: Any
    intact: Callable[[], bool]
    cost: float
    views: tuple[Iterable[object], ...] = ()  # if any, it is intact for as long as these give the same objects


def same(now: Any, saved: list[Any]) -> bool:  # noqa: ANN401
    return len(now) == len(saved) and all(map(is_, now, saved))


def refill(container: Any, fill: Callable[[Any], object]) -> Callable[[Any], None]:  # noqa: ANN401
    clear = container.clear

    def write(contents: object) -> None:
        clear()
        fill(contents)

    return write


def mapping(x: Any, write: Callable[[Any], object] | None = None) -> Part:  # noqa: ANN401
    keys, items = list(x), list(x.values())
    write = write or refill(x, partial(dict.update, x) if isinstance(x, collections.Counter) else x.update)
    intact = (lambda: same(x.values(), items) and list(x) == keys) if x else partial(not_, x)
    return Part(partial(dict, x), write, dict(x), intact, 1 + len(x) / 50, (x, x.values()) if x else (x,))


def set_class(cls: type, attributes: dict[str, Any]) -> None:
    for name in vars(cls).keys() - attributes.keys():
        delattr(cls, name)
    for name, value in attributes.items():
        if name not in vars(cls) or vars(cls)[name] is not value:
            setattr(cls, name, value)


def numbered(items: Iterable[object]) -> Held:
    return [(f"[{i}]", item) for i, item in enumerate(items) if not isinstance(item, SCALARS)]


def named(attributes: Any) -> Held:  # noqa: ANN401
    return [(f".{name}", value) for name, value in attributes.items() if not str(name).endswith("__")]


def dissect(x: Any) -> tuple[Part | None, Held]:  # noqa: ANN401
    """Return how to put back the contents of x itself, and the objects that it holds."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if isinstance(x, dict):
        return mapping(x), numbered(x.values())
    if isinstance(x, (list, collections.deque)):
        items = list(x)
        part = Part(partial(list, x), refill(x, x.extend), items, lambda: same(x, items), 1 + len(x) / 100, (x,))
        return part, numbered(x)
    if isinstance(x, (set, bytearray)):
        kept, write = x.copy(), refill(x, x.update if isinstance(x, set) else x.extend)
        return Part(x.copy, write, kept, lambda: x == kept, 1 + len(x) / 50), numbered(x)
    if numpy and isinstance(x, numpy.ndarray) and x.flags.writeable:
        copy = x.copy()
        part = Part(x.copy, partial(setitem, x, ...), copy, lambda: x.tobytes() == copy.tobytes(), 1 + x.nbytes / 4000)
        return part, numbered(x.flat) if x.dtype == object else []
    if torch and isinstance(x, torch.Tensor):
        data, copy = x.detach(), x.detach().clone()
        return Part(data.clone, data.copy_, copy, partial(torch.equal, data, copy), 10 + x.numel() / 1000), []
    if isinstance(x, type):
        return mapping(vars(x), partial(set_class, x)), named(vars(x))
    if isinstance(x, types.MethodType):
        return None, [(".__self__", x.__self__)]
    if isinstance(x, types.FunctionType):
        return None, [(".__defaults__", x.__defaults__), (".__kwdefaults__", x.__kwdefaults__)]
    if isinstance(x, partial):
        return None, numbered([x.func, x.args, x.keywords])
    return None, numbered(x) if isinstance(x, (tuple, frozenset)) else []


def slot(x: object, member: Any) -> Part:  # noqa: ANN401
    """Return one slot of x, or with a cell's descriptor, one variable of a closure."""

    def read() -> list[Any]:
        try:
            return [member.__get__(x)]
        except (AttributeError, ValueError):
            return []

    def write(contents: list[Any]) -> None:
        if contents:
            member.__set__(x, contents[0])
        elif read():
            member.__delete__(x)

    saved = read()
    return Part(read, write, saved, lambda: same(read(), saved), 1)


def slots(x: object) -> dict[str, Part]:
    if isinstance(x, types.FunctionType):
        contents = vars(types.CellType)["cell_contents"]
        cells = zip(x.__code__.co_freevars, x.__closure__ or ())
        return {name: slot(cell, contents) for name, cell in cells}
    members = [member for base in type(x).__mro__ if "__slots__" in vars(base) for member in vars(base).values()]
    return {member.__name__: slot(x, member) for member in members if isinstance(member, types.MemberDescriptorType)}


class Rewind:
    """Remembers some objects as they are now, and all that they hold, by name.

    Large variables, such as tables and networks, are not put back after every transition until one
    has been seen to change. Generators run on, so that noise shows as noise. Only the modules that
    are among the roots are entered, and only the classes of those.
    """

    def __init__(self, roots: dict[str, object]) -> None:
        self.objects: dict[str, object] = dict(roots)
        self.names = {id(root): name for name, root in roots.items()}
        self.parts: dict[str, Part] = {}
        self.tracked: dict[str, Part] = {}
        self.restores: list[Callable[[], object]] = []
        # The tracked parts again, for one quick look: all their views and what those gave, and the others' tests.
        self.views: list[Iterable[object]] = []
        self.members: list[object] = []
        self.tests: list[Callable[[], bool]] = []
        modules = {root.__name__ for root in roots.values() if isinstance(root, types.ModuleType)}
        for name, root in roots.items():
            own, held = self.enter(name, root)
            self.track(own)
            for suffix, value in held:
                parts = self.walk(name + suffix, value, modules)
                if sum(self.parts[part].cost for part in parts) <= LARGE:
                    self.track(parts)

    def enter(self, name: str, x: object) -> tuple[list[str], Held]:
        """Remember the parts of x itself. Return their names, and the objects that it holds."""
        part, held = dissect(x)
        parts = {name: part} if part else {}
        if type(getattr(x, "__dict__", None)) is dict and id(vars(x)) not in self.names:
            self.objects[name + "."], self.names[id(vars(x))] = vars(x), name + "."
            parts[name + "."] = mapping(vars(x))
            held += named(vars(x))
        for member, part in slots(x).items():
            parts[f"{name}:{member}"] = part
            held += [(f".{member}", value) for value in part.saved]
        self.parts.update(parts)
        return list(parts), held

    def walk(self, name: str, root: object, modules: Collection[str]) -> list[str]:
        """Remember all that the root holds, and return the names of the parts."""
        parts, pending = [], [(name, root)]
        logging = sys.modules.get("logging")
        opaque = (types.ModuleType, *generator_types(), *([logging.Logger] if logging else ()))
        while pending:
            name, x = pending.pop()
            if id(x) in self.names or isinstance(x, SCALARS):
                continue
            name = name if len(name) < 200 else f"{name[:100]}...{len(self.objects)}"  # as along a linked list
            self.objects[name], self.names[id(x)] = x, name
            if not isinstance(x, opaque) and (not isinstance(x, type) or x.__module__ in modules):
                own, held = self.enter(name, x)
                parts += own
                pending += [(name + suffix, value) for suffix, value in held]
        return parts

    def track(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.tracked:
                part = self.tracked[name] = self.parts[name]
                self.restores.append(partial(part.write, part.saved))
                self.watch(part)

    def watch(self, part: Part) -> None:
        if not part.views or not part.intact():
            self.tests.append(part.intact)
            return
        views = [*part.views, [object()]]  # the last marks the end, so that a change of length shows
        self.views += views
        self.members += chain.from_iterable(views)

    def changed(self) -> dict[str, Part]:
        """Return the tracked parts that are not as they were. Most worlds have none, after every step."""
        if all(map(is_, chain.from_iterable(self.views), self.members)):
            for intact in self.tests:
                if not intact():
                    break
            else:
                return {}
        return {name: part for name, part in self.tracked.items() if not part.intact()}

    def presumed_wrongly(self) -> bool:
        """Report whether a large variable has changed. From now on that part is always put back."""
        changed = [name for name, part in self.parts.items() if name not in self.tracked and not part.intact()]
        self.track(changed)
        return bool(changed)
