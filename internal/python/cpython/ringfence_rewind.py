"""Puts an object back as it was, in place, so that each transition meets it as if newly copied.

In place is cheaper than deepcopy, and keeps closures and bound methods pointing at the right object.
"""

from __future__ import annotations

import collections
import enum
import sys
import types
from collections.abc import Callable
from functools import partial
from operator import is_, setitem
from typing import Any, NamedTuple

from ringfence_chance import generator_types

# An attribute that takes more than about this many small copies to put back is presumed constant.
LARGE = 64
OPAQUE = (type, types.ModuleType, enum.Enum, str, bytes, int, float, complex, type(None))


class Part(NamedTuple):
    """One mutable container within the object."""

    restore: Callable[[], object]
    intact: Callable[[], bool]
    cost: float


def same(now: Any, saved: list[Any]) -> bool:  # noqa: ANN401
    return len(now) == len(saved) and all(map(is_, now, saved))


def refill(container: Any, fill: Callable[[Any], object], saved: object) -> Callable[[], None]:  # noqa: ANN401
    clear = container.clear

    def restore() -> None:
        clear()
        fill(saved)

    return restore


def dissect(x: Any) -> tuple[Part | None, list[Any]]:  # noqa: ANN401
    """Return how to put back the contents of x itself, and the objects that it holds."""
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    if isinstance(x, dict):
        saved, keys, items = dict(x), list(x), list(x.values())
        restore = refill(x, partial(dict.update, x) if isinstance(x, collections.Counter) else x.update, saved)
        return Part(restore, lambda: same(x, keys) and same(x.values(), items), 1 + len(x) / 50), items
    if isinstance(x, (list, collections.deque)):
        items = list(x)
        return Part(refill(x, x.extend, items), lambda: same(x, items), 1 + len(x) / 100), items
    if isinstance(x, set):
        members = frozenset(x)
        return Part(refill(x, x.update, members), lambda: x == members, 1 + len(x) / 50), list(x)
    if numpy and isinstance(x, numpy.ndarray) and x.flags.writeable:
        copy, items = x.copy(), list(x.flat) if x.dtype == object else []
        return Part(partial(setitem, x, ..., copy), lambda: x.tobytes() == copy.tobytes(), 1 + x.nbytes / 4000), items
    if torch and isinstance(x, torch.Tensor):
        data, copy = x.detach(), x.detach().clone()
        return Part(partial(data.copy_, copy), partial(torch.equal, data, copy), 10 + x.numel() / 1000), []
    if isinstance(x, types.MethodType):
        return None, [x.__self__]
    return None, list(x) if isinstance(x, (tuple, frozenset)) else []


def slot(x: object, member: Any) -> tuple[Part, list[Any]]:  # noqa: ANN401
    """Dissect one slot of x, or with a cell's descriptor, one variable of a closure."""

    def read() -> list[Any]:
        try:
            return [member.__get__(x)]
        except (AttributeError, ValueError):
            return []

    def restore() -> None:
        if saved:
            member.__set__(x, saved[0])
        elif read():
            member.__delete__(x)

    saved = read()
    return Part(restore, lambda: same(read(), saved), 1), saved


def walk(root: object, seen: set[int]) -> list[Part]:
    """Return the parts of all that the root holds. Generators run on, so that noise shows as noise."""
    parts, pending, opaque = [], [root], OPAQUE + generator_types()
    while pending:
        x = pending.pop()
        if id(x) in seen or isinstance(x, opaque):
            continue
        seen.add(id(x))
        found = [dissect(x)]
        if isinstance(x, types.FunctionType):
            found += [slot(cell, vars(types.CellType)["cell_contents"]) for cell in x.__closure__ or ()]
        elif type(getattr(x, "__dict__", None)) is dict:
            pending.append(vars(x))
        for base in type(x).__mro__:
            if "__slots__" in vars(base):
                found += [slot(x, m) for m in vars(base).values() if isinstance(m, types.MemberDescriptorType)]
        for part, held in found:
            parts += [part] if part else []
            pending += held
    return parts


class Rewind:
    """Remembers an object as it is now.

    Large attributes, such as tables and networks, are not put back after every transition until
    one has been seen to change.
    """

    def __init__(self, root: object) -> None:
        attributes = getattr(root, "__dict__", {})
        seen = {id(root), id(attributes)}
        self.presumed: list[Part] = []
        self.restores: list[Callable[[], object]] = []
        for value in attributes.values():
            parts = walk(value, seen)
            if sum(part.cost for part in parts) > LARGE:
                self.presumed += parts
            else:
                self.restores += [part.restore for part in parts]
        seen -= {id(root), id(attributes)}
        self.restores += [part.restore for part in walk(root, seen)]

    def presumed_wrongly(self) -> bool:
        """Report whether a large attribute has changed. From now on that part is always put back."""
        changed = [part for part in self.presumed if not part.intact()]
        if changed:
            self.restores += [part.restore for part in changed]
            wrong = set(map(id, changed))
            self.presumed = [part for part in self.presumed if id(part) not in wrong]
        return bool(changed)
