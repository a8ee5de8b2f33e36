"""Carries a world's own state from step to step, wherever it keeps it: attributes, globals, closures or classes.

A handle holds what has changed since the world was loaded, by name, so it serves in any worker.
Handles are pickles. Only trusted code makes or reads them.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import pickle
import re
import sys
import types
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from ringfence_rewind import SCALARS, Part, Rewind
from ringfence_wire import Numbers, Stop, orders

MAX_HANDLE = 1 << 20  # bytes


def own_modules() -> dict[str, object]:
    """Return the modules that were imported from the world's folder."""
    if not orders["folder"]:
        return {}
    folder = os.path.join(orders["folder"], "")
    files = {name: str(vars(m).get("__file__")) for name, m in sys.modules.items() if type(m) is types.ModuleType}
    return {
        name: sys.modules[name]
        for name, file in sorted(files.items())
        if file.startswith(folder) and "site-packages" not in file and not file.startswith(sys.base_prefix + "/lib")
    }


def refusal(name: str, why: str) -> Stop:
    return Stop(f"{orders['name']}: the world keeps state between steps in {name.lstrip('.')}, which {why}")


def start_of(value: object) -> str | None:
    return repr(value) if isinstance(value, SCALARS) else None


def difference(part: Part) -> Any:  # noqa: ANN401
    """Return a part's contents. Of a mapping, that is its keys, and each changed value with its start."""
    now = part.read()
    if type(now) is not dict:
        return now
    changed = [key for key in now if key not in part.saved or part.saved[key] is not now[key]]
    gone = [key for key in part.saved if key not in now]
    return gone, {key: (start_of(part.saved.get(key)), now[key]) for key in changed}


def apply(part: Part, change: Any) -> None:  # noqa: ANN401
    if type(part.saved) is dict:
        gone, changed = change
        change = {key: value for key, value in part.saved.items() if key not in gone}
        # A variant of the world that starts a variable elsewhere, by a knob, does not share it.
        change.update({key: now for key, (start, now) in changed.items() if start == start_of(part.saved.get(key))})
    part.write(change)


class Carrier:
    """Moves a loaded world between the states that handles stand for. The empty handle is its start."""

    def __init__(self, module: types.ModuleType, instance: object) -> None:
        self.module = module
        self.roots = {"": module, **{name: m for name, m in own_modules().items() if m is not module}}
        if instance is not None:
            self.roots["self"] = instance
        self.rewind = Rewind(self.roots)
        self.dirty: dict[str, Part] | None = None  # the changed parts, while nothing has run since save

    def refuse_iterators(self, mentioned: Collection[str]) -> None:
        """Refuse an iterator that a step may advance, since nothing could put it back."""
        for name, x in self.rewind.objects.items():
            built_in = isinstance(x, Iterator) and not hasattr(x, "__dict__") and not isinstance(x, io.IOBase)
            if built_in and re.findall(r"[^\W\d]\w*", name)[-1] in mentioned:
                raise refusal(name, "is an iterator; keep a list and an index")

    def restore(self, handle: bytes) -> None:
        for part in (self.rewind.changed() if self.dirty is None else self.dirty).values():
            part.write(part.saved)
        self.dirty = None
        if not handle:
            return
        for name, change in Reader(handle, self.rewind).load().items():
            if name in self.rewind.parts:
                self.rewind.track((name,))
                apply(self.rewind.parts[name], change)

    def save(self) -> bytes:
        self.dirty = self.rewind.changed()
        if not self.dirty:
            return b""
        changes = {name: difference(part) for name, part in self.dirty.items()}
        if (handle := self.dump(changes)) and len(handle) <= MAX_HANDLE:
            return handle
        variables = {}
        for name, change in changes.items():
            if name.endswith("."):
                variables.update({name + key: value for key, value in change[1].items()})
            else:
                variables[name] = change
        name = max(variables, key=lambda name: len(self.dump(variables[name])) or sys.maxsize)
        raise refusal(name, "is past the limit of 1 MiB" if handle else "cannot be pickled")

    def dump(self, value: object) -> bytes:
        """Return a pickle, or nothing if the value has none."""
        file = io.BytesIO()
        try:
            Writer(file, self.rewind).dump(value)
        except Exception:
            return b""
        return file.getvalue()

    def adopt_tables(self, transition: Callable[[Numbers], object], probes: Sequence[Numbers]) -> None:
        """Keep the globals that a first step builds in place of None, if no step seems to show in them."""
        variables = vars(self.module)
        empty = [name for name, value in variables.items() if value is None and not name.endswith("__")]

        def run(probe: Numbers) -> tuple[object, dict[str, bytes]]:
            outcome = transition(probe)
            return outcome, {name: self.dump(variables[name]) for name in empty if start_of(variables[name]) is None}

        tables = {}
        with contextlib.suppress(Exception):
            outcome, first = run(probes[0]) if empty else (None, {})
            if first:
                self.restore(b"")
                if run(probes[1])[1] == first and run(probes[0]) == (outcome, first):
                    tables = {name: variables[name] for name in first}
        self.rewind.presumed_wrongly()
        self.restore(b"")
        if tables:
            variables.update(tables)
            self.rewind = Rewind(self.roots)


class Writer(pickle.Pickler):
    """Refers by name to the objects that the world was loaded with."""

    def __init__(self, file: io.BytesIO, rewind: Rewind) -> None:
        super().__init__(file)
        self.names = rewind.names

    def persistent_id(self, x: object) -> object:
        return [x.__name__] if type(x) is types.ModuleType else self.names.get(id(x))


class Reader(pickle.Unpickler):
    def __init__(self, handle: bytes, rewind: Rewind) -> None:
        super().__init__(io.BytesIO(handle))
        self.objects = rewind.objects

    def persistent_load(self, name: Any) -> object:  # noqa: ANN401
        if isinstance(name, list):
            return importlib.import_module(name[0])
        if name not in self.objects:
            raise Stop(f"{orders['name']}: the world's state holds {name.lstrip('.')}, which this variant of it lacks")
        return self.objects[name]
