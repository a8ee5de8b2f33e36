"""Serves a model that defines step_batch(states, actions), giving (next_states, rewards, dones).

A library's rounding may vary with the size of a batch. So ringfence alone decides which rows share
a call, and two answers count as the same here unless they differ by more than rounding. A library's
generator cannot be seeded row by row either, so a request has one key for all its draws.
"""

from __future__ import annotations

import contextlib
import gc
import hashlib
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import ringfence_chance as chance
from numpy.typing import NDArray
from ringfence_conventions import Binding, accepts, line_of, parts, unsteady
from ringfence_wire import (
    DICT,
    INTEGER,
    SCALAR,
    TUPLE,
    Faults,
    Header,
    Reply,
    ResultError,
    Stop,
    alive,
    escalate,
    keys_of,
    nominal_cost,
    orders,
)

Rows = NDArray[np.float64]  # one row for each transition

# Requests are repeated while they are among the first, and after that one in so many.
FIRST, SAMPLE = 4, 128
FAILED = 2  # the least status of a fault


def pack(layout: Header, kinds: list[int], rows: Rows) -> object:
    """Return a fresh array whose first axis is the batch, or a tree of those, as a vector environment does."""
    if keys := keys_of(layout):
        values, start = [], 0
        for part in layout["Parts"]:
            end = start + len(part["Kinds"] or ())
            values.append(pack(part, kinds[start:end], rows[:, start:end]))
            start = end
        if layout["Form"] == DICT:
            return dict(zip(keys, values))
        return tuple(values) if layout["Form"] == TUPLE else values
    shape = [] if layout["Form"] == SCALAR else layout["Shape"] or [len(kinds)]
    is_whole = set(kinds) == {INTEGER} and np.array_equal(rows, np.trunc(rows))
    return rows.astype(np.int64 if is_whole else np.float64, order="C").reshape(len(rows), *shape)


def to_array(value: Any) -> NDArray[Any]:  # noqa: ANN401
    if hasattr(value, "detach"):  # a tensor, perhaps on a GPU and in a type that NumPy lacks
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() and value.element_size() < 4 else value
    return np.asarray(value)


def padded(n: int) -> int:
    """Return the rows to put in a call. JAX compiles for each size, and squeeze() mangles a batch of one."""
    if "jax" not in sys.modules:
        return max(2, n)
    return max(16, 1 << (n - 1).bit_length()) if n <= 256 else -(-n // 256) * 256


def count_weights(function: object) -> int:
    """Return how many numbers the arrays that a function can reach hold."""
    seen: set[int] = set()
    total, pending = 0, [function]
    while pending and len(seen) < 100_000:
        x: Any = pending.pop()
        if id(x) in seen or isinstance(x, (type, types.ModuleType)):
            continue
        seen.add(id(x))
        if hasattr(type(x), "__dlpack__") or hasattr(type(x), "__array__") and hasattr(type(x), "shape"):
            total += int(np.prod(x.shape))
        elif not isinstance(x, types.FunctionType):
            pending += gc.get_referents(x)
        elif "-packages/" not in x.__code__.co_filename:
            pending += [x.__closure__, x.__defaults__, *map(x.__globals__.get, x.__code__.co_names)]
        else:
            pending.append(x.__closure__)  # a library's decorator holds the user's function there
    return total


def differ(a: Rows, b: Rows, tolerance: float) -> NDArray[np.bool_]:
    return ~np.isclose(a, b, tolerance, tolerance, equal_nan=True).reshape(len(a), -1).all(axis=1)


class BatchServer:
    def __init__(self, function: Callable[[Any, Any], object], terms: Header) -> None:
        if not accepts(function, 2):
            raise Stop(f"{Binding.where(function)}: step_batch must take (states, actions)")
        self.function, self.line = function, line_of(function)
        self.state, self.action = terms["signature"]["State"], terms["signature"]["Action"]
        self.size, self.action_size = len(self.state["Kinds"]), len(self.action["Kinds"])
        self.served = self.stepped = 0
        self.is_narrow = False  # it has returned float32, or less
        self.cost = self.estimate_cost()
        chance.watch_all()
        self.keys = chance.Keys()
        self.draws = self.seems_to_draw()
        gc.freeze()  # collections need not walk the libraries again

    def probe(self, n: int) -> Rows:
        """Return the outcomes of n copies of one made-up transition."""
        row = [0.0 if kind == INTEGER else 0.25 for kind in self.state["Kinds"] + self.action["Kinds"]]
        rows = np.tile(row, (n, 1))
        return np.column_stack(self.call(rows[:, : self.size], rows[:, self.size :]))

    def seems_to_draw(self) -> bool:
        """Report whether outcomes vary with the key. Noise can have a scale of 0."""
        with contextlib.suppress(Exception):
            outcomes = [self.keyed(lambda: self.probe(64), key) for key in range(8)]
            return any(differ(outcome, outcomes[0], 0).any() for outcome in outcomes[1:] if self.keys.drawing)
        return bool(self.keys.drawing)

    def keyed(self, run: Callable[[], Rows], key: float) -> Rows:
        def run_watched() -> Rows:
            self.keys.use(chance.everywhere(), key)
            with self.keys.watching(chance.everywhere):
                return run()

        return chance.until_keyed(run_watched)

    def estimate_cost(self) -> float:
        """Return the nominal nanoseconds of one row: its share of a call, its own lines, and the weights."""
        for n in (16, 64):  # the first call of a size may import or compile
            with contextlib.suppress(Exception):
                self.probe(n)
        few, many = nominal_cost(lambda: self.probe(16)), nominal_cost(lambda: self.probe(64))
        return few / 500 + max(0, many - few) / 48 + count_weights(self.function) / 30

    def call(self, states: Rows, actions: Rows) -> tuple[Rows, Rows, Rows]:
        """Return the next states, the rewards, and 1 where an episode is over."""
        n = len(states)
        rows = padded(n)
        if rows > n:
            index = np.minimum(np.arange(rows), n - 1)
            states, actions = states[index], actions[index]
        result = self.function(
            pack(self.state, self.state["Kinds"], states), pack(self.action, self.action["Kinds"], actions)
        )
        after, rewards, dones = parts(result, "(next_states, rewards, dones)", self.line)
        if isinstance(dones, bool):
            dones = np.full(rows, dones)
        after = self.unpack(self.state, after, rows, "next_states")
        rewards = self.read(rewards, rows, 1, "rewards")
        dones = self.read(dones, rows, 1, "dones", is_flag=True)
        return after[:n], rewards[:n, 0], dones[:n, 0]

    def unpack(self, layout: Header, value: Any, rows: int, what: str) -> Rows:  # noqa: ANN401
        keys = keys_of(layout)
        if not keys:
            return self.read(value, rows, len(layout["Kinds"] or ()), what)
        if layout["Form"] == DICT:
            fits = isinstance(value, Mapping) and set(value) == set(keys)
        else:
            fits = isinstance(value, (list, tuple)) and len(value) == len(keys)
        if not fits:
            raise ResultError(f"{what} must hold an array under each of {keys}, as states does", self.line)
        pairs = zip(keys, layout["Parts"])
        return np.hstack([self.unpack(part, value[key], rows, f"{what}[{key!r}]") for key, part in pairs])

    def read(self, value: object, rows: int, width: int, what: str, is_flag: bool = False) -> Rows:
        array = to_array(value)
        if array.dtype.kind in "OUSc":
            raise ResultError(f"{what} is not an array of real numbers", self.line)
        if array.shape[:1] != (rows,) or array.size != rows * width:
            raise ResultError(f"{what} must have one row of {width} for each of the states", self.line)
        if is_flag:
            array = array != 0
        elif array.dtype.kind not in "biu" and array.itemsize < 8:
            self.is_narrow = True
        return array.astype(np.float64).reshape(rows, width)

    def attempt(self, states: Rows, actions: Rows, faults: Faults) -> tuple[Rows, Rows, Rows]:
        """Call the model, and halve a batch that raises until the rows at fault stand alone."""
        n = len(states)
        try:
            return self.call(states, actions)
        except BaseException as error:
            if n == 1 or isinstance(error, ResultError):
                return np.zeros_like(states), np.zeros(n), np.full(n, float(faults.outcome(error)[-1]))
            escalate(error)
        halves = [self.attempt(states[half], actions[half], faults) for half in alive(np.s_[: n // 2, n // 2 :])]
        after, rewards, status = map(np.concatenate, zip(*halves))
        return after, rewards, status

    def describe(self) -> Header:
        return {"cost": self.cost, "batched": True, "narrow": self.is_narrow, "draws": self.draws}

    def step(self, _header: Header, body: bytes) -> Reply:
        faults = Faults(self.size)

        def run(rows: Rows) -> Rows:
            return np.column_stack(self.attempt(rows[:, : self.size], rows[:, self.size :], faults))

        width = self.size + self.action_size
        n = len(body) // (8 * (width + 1))  # the rows are followed by their keys
        questions = np.frombuffer(body, count=n * width).reshape(n, width)
        key = int.from_bytes(hashlib.blake2b(body[-8 * n :], digest_size=6).digest(), "little")
        outcomes = self.checked(run, questions, key)
        if n >= 8 and self.stepped < FIRST and not self.keys.drawing:
            self.stepped += 1
            few = max(4, n // 16)
            if differ(run(questions[-few:]), outcomes[-few:], 0.01).mean() > 0.5:
                advice = "put a network with batch normalisation in eval mode"
                raise Stop(f"{orders['name']}: in step_batch, a row's result depends on the other rows; {advice}")
        return faults.reply(outcomes.tobytes())

    def score(self, header: Header, body: bytes) -> Reply:
        """Each row of the body is a candidate: its start, and then an action for each block."""
        blocks, hold = header["blocks"], header["hold"]
        candidates = np.frombuffer(body).reshape(-1, self.size + blocks * self.action_size)
        return {}, self.checked(lambda rows: self.roll_out(rows, blocks, hold), candidates, header["key"]).tobytes()

    def roll_out(self, candidates: Rows, blocks: int, hold: int) -> Rows:
        n, faults = len(candidates), Faults(self.size)
        states = candidates[:, : self.size]
        plans = candidates[:, self.size :].reshape(n, blocks, -1).swapaxes(0, 1).copy()
        scores, running, totals = np.empty(n), np.arange(n), np.zeros(n)
        for step in alive(range(blocks * hold)):
            states, rewards, status = self.attempt(states, plans[step // hold], faults)
            totals += rewards
            if not status.any() and np.isfinite(states.sum()):
                continue
            totals[(status >= FAILED) | ~np.isfinite(states).all(axis=1)] = np.nan
            scores[running] = totals
            going = (status == 0) & ~np.isnan(totals)
            states, plans, running, totals = states[going], plans[:, going], running[going], totals[going]
            if not going.any():
                break
        scores[running] = totals
        return scores

    def checked(self, run: Callable[[Rows], Rows], rows: Rows, key: float) -> Rows:
        """Run a request, and again if its turn has come."""
        results = self.keyed(lambda: run(rows), key)
        self.served += 1
        if self.served <= FIRST or self.served % SAMPLE == 0:
            changed = np.flatnonzero(differ(self.keyed(lambda: run(rows), key), results, 1e-4))
            if len(changed):
                raise unsteady(rows[changed[0], : self.size])
        return results
