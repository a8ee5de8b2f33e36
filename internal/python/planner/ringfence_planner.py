"""Serves one planner file. The file runs afresh for each episode, so its globals carry nothing over."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import json
import linecache
import math
import os
import random
import struct
import sys
import threading
import types
from collections.abc import Callable, Sequence
from typing import Any

import ringfence_chance as chance
from ringfence_wire import INTEGER, Header, Numbers, Reply, ResultError, Stop, ask, display, orders, reader, whole

MAX_LEGAL = 1 << 20


class ModelError(Exception):
    """The model gave no answer to a step."""


class Space:
    """Converts between the numbers of a layout and its values."""

    def __init__(self, layout: Header) -> None:
        numpy = sys.modules.get("numpy")
        self.size = len(layout["Kinds"])
        self.is_discrete = all(kind == INTEGER for kind in layout["Kinds"])
        self.is_plain = self.size == 1 and not layout.get("Symbols")
        self.reader = functools.cache(functools.partial(reader, layout))
        value = display(layout, [f"x[{j}]" for j in range(self.size)], bool(numpy))
        self.build: Callable[[Numbers], Any] = eval(
            f"lambda x: {value}", {"whole": whole, "array": numpy and numpy.array}
        )

    def read(self, value: object, what: str, line: int = 0) -> list[float]:
        if self.is_plain and type(value) in (int, float):
            return [value]  # type: ignore[list-item]
        return self.reader(what, line)(value)


class Model:
    """The model of one episode, as `plan` sees it."""

    def __init__(self, states: Space, actions: Space, bounds: list[tuple[float, float]], listed: bool) -> None:
        self.action_bounds, self._listed = list(bounds), listed
        self._states, self._actions = states, actions
        self._pack = struct.Struct(f"{states.size + actions.size}d").pack
        self._outcome = struct.Struct(f"{states.size + 2}d")
        self._lock = threading.Lock()

    def step(self, state: object, action: object) -> tuple[Any, float, bool]:
        """Return the next state, the reward, and whether the episode is over."""
        outcome = self._outcome.unpack(self._ask(self._question(state, action)))
        return self._states.build(outcome), outcome[-2], outcome[-1] == 1

    def step_batch(self, states: Sequence[object], actions: Sequence[object]) -> tuple[Any, Any, Any]:
        """Return the next states, the rewards and the dones of many steps: arrays for an array, or else lists."""
        if len(states) != len(actions):
            raise ValueError(f"step_batch was given {len(states)} states and {len(actions)} actions")
        question = b"".join(map(self._question, plain(states), plain(actions)))
        outcomes = list(self._outcome.iter_unpack(self._ask(question))) if question else []
        lists = list(map(self._states.build, outcomes)), [o[-2] for o in outcomes], [o[-1] == 1 for o in outcomes]
        return tuple(map(sys.modules["numpy"].array, lists)) if hasattr(states, "ndim") else lists

    def legal_actions(self, state: object) -> list[Any] | None:
        """Return every action that may be taken in a state, or None if actions are continuous."""
        if self._listed:
            try:
                row = self._states.read(state, "the state")
            except ResultError as error:
                raise ValueError(f"in legal_actions of the model, {error}") from None
            _mover, *actions = struct.iter_unpack("d", self._ask(struct.pack(f"{len(row)}d", *row)))
            return list(map(self._actions.build, actions))
        if not self._actions.is_discrete:
            return None
        choices = [range(int(low), int(high) + 1) for low, high in self.action_bounds]
        if math.prod(map(len, choices)) > MAX_LEGAL:
            raise ValueError(f"there are more than {MAX_LEGAL} actions to list; use action_bounds")
        return [self._actions.build([*map(float, action)]) for action in itertools.product(*choices)]

    def __deepcopy__(self, _memo: object) -> Model:
        return self

    def _question(self, state: object, action: object) -> bytes:
        try:
            return self._pack(*self._states.read(state, "the state"), *self._actions.read(action, "the action"))
        except ResultError as error:
            raise ValueError(f"in a step of the model, {error}") from None

    def _ask(self, question: bytes) -> bytes:
        with self._lock:
            fault, outcomes = ask(question)
        if fault:
            raise ModelError(json.loads(fault))
        return outcomes


def plain(rows: Any) -> Any:  # noqa: ANN401
    return rows.tolist() if hasattr(rows, "tolist") else rows


def is_users(module: object) -> bool:
    """Tell whether a module is the user's own source, as opposed to an installed library or compiled code."""
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or not file.endswith(".py") or not os.path.isabs(file):
        return False
    return not (file.startswith(os.path.dirname(os.__file__)) or "/site-packages/" in file or "/dist-packages/" in file)


def seed_globals(seed: int) -> None:
    """Make the generators that a planner may use in place of `rng` follow the episode too."""
    chance.entropy.seed(seed)
    chance.reseed(chance.watched[:2], seed + 1)  # Python's and NumPy's
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)  # as on importing it, which may happen within an episode


class Server:
    def __init__(self, header: Header, source: str) -> None:
        chance.own_seeds()
        with contextlib.suppress(ModuleNotFoundError):
            import numpy.random  # noqa: F401
        if orders["folder"]:
            sys.path.insert(0, orders["folder"])
        name = orders["name"]
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        self.path, self.code = header["path"], compile(source, name, "exec", dont_inherit=True)
        self.states, self.actions = Space(header["signature"]["State"]), Space(header["signature"]["Action"])
        number = int if self.actions.is_discrete else float
        self.bounds = [(number(r["low"]), number(r["high"])) for r in header["actions"]]
        self.listed = bool(header["signature"]["Choices"])
        self.preloaded = set(sys.modules)
        self.begin(0)  # so that a broken file fails now, and libraries are imported before any episode

    def begin(self, seed: int) -> None:
        for name in sys.modules.keys() - self.preloaded:
            if is_users(sys.modules[name]):
                del sys.modules[name]
        seed_globals(seed)
        module = sys.modules["__planner__"] = types.ModuleType("__planner__")
        module.__file__ = self.path
        exec(self.code, vars(module))
        try:
            self.plan = vars(module)["plan"]
            inspect.signature(self.plan).bind(None, None, None)
        except (KeyError, TypeError, ValueError):
            raise Stop(f"{orders['name']}: a planner's file must define plan(model, state, rng)") from None
        self.model, self.rng = Model(self.states, self.actions, self.bounds, self.listed), random.Random(seed)

    def act(self, body: bytes) -> bytes:
        state = self.states.build(struct.unpack(f"{self.states.size}d", body))
        action = self.actions.read(self.plan(self.model, state, self.rng), "the action that plan returned")
        return struct.pack(f"{len(action)}d", *action)


server: Server


def handle(header: Header, body: bytes) -> Reply:
    global server
    if header["op"] == "act":
        return {}, server.act(body)
    if header["op"] == "begin":
        server.begin(header["seed"])
    else:
        server = Server(header, body.decode(errors="replace"))
    return {}, b""
