"""Serves one model file: loads it, steps it, scores candidates, and checks that its results repeat."""

from __future__ import annotations

import base64
import contextlib
import functools
import gc
import importlib
import itertools
import linecache
import math
import numbers
import struct
import sys
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import ringfence_chance as chance
import ringfence_game as game
import ringfence_kept as kept
from ringfence_carry import Carrier
from ringfence_conventions import Binding, unsteady
from ringfence_search import Searcher
from ringfence_wire import INTEGER, Faults, Header, Numbers, Reply, Stop, alive, escalate, has_array, orders, rows
from ringfence_wire import builder as state_builder
from ringfence_wire import nominal_cost as counted_cost

if TYPE_CHECKING:
    from ringfence_batch import BatchServer

# Nanoseconds that a step costs at least, with this library loaded. Counting calls misses work done in C.
FLOORS = {"numpy": 4_000, "scipy": 8_000, "torch": 64_000, "jax": 128_000, "tensorflow": 512_000}
# One that mentions one of these too is more likely to fix its own draws.
SEEDING = {"seed", "Random", "RandomState", "default_rng", "PRNGKey", "key"}
SEEDING_COST = 6_000  # of one generator
# One transition in so many is repeated, once the first few hundred all have been.
SAMPLE, FIRST = 64, 256
FIRST_SIMULATIONS = 32  # of a tree search, which take about as many transitions or more
# A step that mentions one of these may draw in states that a trial does not meet.
DRAWING = {
    "random",
    "rand",
    "randn",
    "randint",
    "randrange",
    "integers",
    "choice",
    "choices",
    "gauss",
    "np_random",
    "rng",
}

# The numbers of a question or a candidate, the handle of the state that it starts from, and a question's key.
Item = tuple[Numbers, bytes, float]
Run = Callable[[Sequence[Item]], list[bytes]]

module = types.ModuleType("__model__")
source: str
code: types.CodeType


def load(path: str, text: bytes) -> None:
    global source, code
    name = orders["name"]
    chance.own_seeds()
    if orders["folder"]:
        sys.path.insert(0, orders["folder"])
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up
    source = text.decode(errors="replace")
    # Whatever reads the source, such as a JIT, must see this text and not the file's.
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    code = compile(source, name, "exec", dont_inherit=True)
    exec(code, vars(module))


def constant(name: str, value: Any, depth: int = 0) -> object:  # noqa: ANN401
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, numbers.Integral) and abs(int(value)) < 1 << 63:
        return {"int": str(int(value))}
    if isinstance(value, numbers.Real):
        return {"float": repr(float(value))}
    if isinstance(value, (list, tuple, range)) and depth < 8 and len(value) <= 1 << 16:
        items = [constant(name, item, depth + 1) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    if isinstance(value, dict) and depth < 8:
        return {"keys": constant(name, [*value], depth), "values": constant(name, [*value.values()], depth)}
    found = "a list this long or this deep" if isinstance(value, (list, tuple, range)) else type(value).__name__
    raise Stop(f"{orders['name']}: {name} must be made of numbers, strings and short lists, not {found}")


def find_numpy(wanted: bool) -> object:
    try:
        return importlib.import_module("numpy") if wanted else sys.modules.get("numpy")
    except ModuleNotFoundError:
        return None


class KeyedHold:
    """Stands for range(hold) in a rollout, and seeds the generators before each step."""

    def __init__(self, hold: int, keys: Numbers, use: Callable[[float], None]) -> None:
        self.hold, self.keys, self.use = hold, iter(keys), use

    def __iter__(self) -> Iterator[None]:
        return map(self.use, itertools.islice(self.keys, self.hold))


class Server:
    def __init__(self, terms: Header) -> None:
        state, action = terms["signature"]["State"], terms["signature"]["Action"]
        self.state_size, self.action_size = len(state["Kinds"]), len(action["Kinds"])
        self.binding = Binding(vars(module), code, terms, find_numpy(has_array(state) or has_array(action)))
        self.kept = kept.find(source, self.binding.called)
        self.shown = self.state_size + bool(terms["signature"]["Players"])  # the numbers before the reward
        self.outcome = struct.Struct(f"{self.shown + 2}d")
        self.keys = chance.Keys()
        self.served = 0
        # A transition to repeat later, and its outcome, which would drift with a global counter.
        self.sentinel: tuple[Item, bytes] | None = None

        kinds = state["Kinds"] + action["Kinds"]
        probe = [0.0 if kind == INTEGER else 0.25 for kind in kinds]
        self.carrier = Carrier(module, self.binding.instance) if terms["carry"] else None
        other = [1.0 if kind == INTEGER else 0.75 for kind in kinds]
        if self.carrier:
            self.carrier.refuse_iterators(self.binding.mentioned)
            self.carrier.adopt_tables(self.binding.transition, [probe, other])
        counted_cost(lambda: self.binding.transition(probe))  # the first call may import or fill caches
        floors = [floor for library, floor in FLOORS.items() if library in sys.modules]
        self.cost = max([counted_cost(lambda: self.binding.transition(probe)), *floors])
        chance.watch_all()
        self.draws = self.seems_to_draw([probe, other], terms["noisy"])
        gc.freeze()  # collections need not walk the libraries again

    def use(self, key: float) -> None:
        self.keys.use(chance.everywhere(), key)

    def seems_to_draw(self, probes: list[list[float]], is_world_noisy: bool) -> bool:
        """Report whether outcomes vary with the key, or may do so in other states. Noise can have a scale of 0."""

        def outcome(probe: Numbers, key: int) -> object:
            if self.carrier:
                self.carrier.restore(b"")
            self.use(key)
            with contextlib.suppress(Exception):
                return self.outcome.pack(*self.binding.transition(probe))
            return None

        def varies() -> bool:
            keys = range(1, max(4, min(64, int(1e7 / self.cost))) if self.keys.drawing else 1)
            with self.keys.watching(chance.everywhere):
                firsts = [(probe, outcome(probe, 0)) for probe in probes]
                return any(outcome(probe, key) != first for key in keys for probe, first in firsts)

        varied = chance.until_keyed(varies)
        self.cost += SEEDING_COST * len(self.keys.drawing)
        if self.keys.drawing:
            return varied or is_world_noisy
        mentioned = self.binding.mentioned
        if DRAWING & mentioned:
            from ringfence_settle import settle  # few files need it

            with contextlib.suppress(SyntaxError, RecursionError):  # a dropped branch held what the rest needs
                mentioned = self.binding.mentioned_in(settle(source, vars(module)))
        return bool(DRAWING & mentioned) and (is_world_noisy or not SEEDING & mentioned)

    def step(self, header: Header, body: bytes) -> Reply:
        transition, pack, faults = self.binding.transition, self.outcome.pack, Faults(self.shown)
        carrier, size = self.carrier, self.outcome.size

        def run(questions: Sequence[Item]) -> list[bytes]:
            """Return each outcome, followed by its handle."""
            outcomes, draws = [], self.keys.drawing
            for row, handle, key in alive(questions):
                if carrier and (handle or carrier.dirty != {}):
                    carrier.restore(handle)
                if draws:
                    self.use(key)
                try:
                    outcome = pack(*transition(row))
                except BaseException as error:
                    outcomes.append(pack(*faults.outcome(error)))
                    if carrier:
                        carrier.dirty = None
                else:
                    outcomes.append(outcome + carrier.save() if carrier else outcome)
            return outcomes

        width = self.state_size + self.action_size
        n = len(body) // (8 * (width + 1))
        keys = memoryview(body)[8 * n * width :].cast("d")
        questions = list(zip(rows(body[: 8 * n * width], width), handles_of(header), keys))
        sampled = self.served // SAMPLE
        outcomes = self.checked(run, questions, 1)
        if self.sentinel and self.served // SAMPLE > sampled and run([self.sentinel[0]])[0][:size] != self.sentinel[1]:
            raise unsteady(self.sentinel[0][0][: self.state_size], self.kept)
        if not self.sentinel and not faults.index:
            self.sentinel = questions[0], outcomes[0][:size]
        body = b"".join(outcomes)
        if len(body) == size * n:  # every handle is empty
            return faults.reply(body)
        header, body = faults.reply(b"".join(outcome[:size] for outcome in outcomes))
        header["handles"] = [base64.b64encode(outcome[size:]).decode() for outcome in outcomes]
        return header, body

    def score(self, header: Header, body: bytes) -> Reply:
        handle, blocks, hold = next(handles_of(header)), header["blocks"], header["hold"]
        rollout, pack, steps = self.binding.rollout, struct.Struct("d").pack, range(hold)
        shared = self.state_size + blocks * hold
        (first,) = rows(body[: 8 * shared], shared)
        start, keys = first[: self.state_size], first[self.state_size :]

        def run(candidates: Sequence[Item]) -> list[bytes]:
            scores = []
            for actions, _, _ in alive(candidates):
                if self.carrier:
                    self.carrier.restore(handle)
                held = KeyedHold(hold, keys, self.use) if self.keys.drawing else steps
                try:
                    scores.append(pack(rollout(start, actions, held)))
                except BaseException as error:
                    escalate(error)
                    scores.append(pack(math.nan))
            return scores

        candidates = [(actions, handle, 0.0) for actions in rows(body[8 * shared :], blocks * self.action_size)]
        return {}, b"".join(self.checked(run, candidates, blocks * hold, start))

    def search(self, header: Header, body: bytes) -> Reply:
        handle, (numbers,), pack = next(handles_of(header)), rows(body, len(body) // 8), struct.Struct("2d").pack
        row, rest = numbers[: self.state_size], numbers[self.state_size :]
        all_dice, urges = rest[: len(rest) // 2], rest[len(rest) // 2 :]

        def run(dice: Numbers, searches: Sequence[Item]) -> list[bytes]:
            if not searches:
                return []
            if self.carrier:
                self.carrier.restore(handle)
            try:
                return [pack(*lister.searcher.search(row, header["depth"], dice, urges))]
            except BaseException as error:
                escalate(error)
                return [pack(math.nan, 0)]

        def checked_search(dice: Numbers) -> bytes:
            return self.checked(functools.partial(run, dice), [(row, handle, 0.0)], len(dice) * header["depth"])[0]

        if not self.served:  # a worker's first request is always repeated, so let that be a short one
            checked_search(all_dice[:FIRST_SIMULATIONS])
        return {}, checked_search(all_dice)

    def checked(self, run: Run, items: list[Item], steps: int, start: Numbers = ()) -> list[bytes]:
        """Run items of so many steps each, and repeat enough of them to trust the results."""

        def run_watched() -> list[bytes]:
            with self.keys.watching(chance.everywhere):
                return run(items)

        rewind = self.carrier.rewind if self.carrier else self.binding.rewind
        results = chance.until_keyed(run_watched)
        while rewind and rewind.presumed_wrongly():
            if self.carrier:
                self.carrier.dirty = None
            results = chance.until_keyed(run_watched)
        again, first = list(range(len(items))), max(0, FIRST - self.served) // steps
        again = again[:first] + again[first:][-self.served % SAMPLE :: SAMPLE]
        self.served += len(items)
        again.reverse()  # so that each follows a different item than it did
        size = self.outcome.size  # equal states may be pickled differently
        for i, result in zip(again, run([items[i] for i in again])):
            if result[:size] != results[i][:size]:
                raise unsteady(start or items[i][0][: self.state_size], self.kept)
        return results

    def describe(self) -> Header:
        line, name = self.kept or (0, "")
        return {"cost": self.cost, "line": line, "kept": name, "draws": self.draws}


class Lister:
    """Lists the legal actions of states, if the world and the file both have them."""

    def __init__(self, terms: Header) -> None:
        state, words = terms["signature"]["State"], -(-terms["signature"]["Choices"] // game.SET_BITS)
        self.size, self.shown = len(state["Kinds"]), words + 1
        build = words and state_builder(state, find_numpy(has_array(state)))
        self.listing = build and game.lister(vars(module), terms, build)
        self.searcher = terms["signature"]["Players"] and Searcher(vars(module), terms, build)

    def list(self, header: Header, body: bytes) -> Reply:
        faults, pack, listings = Faults(self.shown), struct.Struct(f"{self.shown + 2}d").pack, []
        carrier = server.carrier if isinstance(server, Server) else None
        for row, handle in alive(zip(rows(body, self.size), handles_of(header))):
            if carrier:
                carrier.restore(handle)
            try:
                listings.append(pack(*self.listing(row)))
            except BaseException as error:
                listings.append(pack(*faults.outcome(error)))
        return faults.reply(b"".join(listings))

    def unknown(self, body: bytes) -> Reply:
        searcher = self.searcher
        listed = (move for row in alive(rows(body, self.size)) for move in searcher.game.legal(searcher.build(row)))
        moves = {game.plain(move) for move in listed if isinstance(move, Hashable)}.difference(searcher.index)
        return {"moves": constant("a move", [*moves])}, b""


def constants(names: list[str]) -> Header:
    return {name: constant(name, vars(module)[name]) for name in names if name in vars(module)}


def describe_world(terms: Header) -> Header:
    if game.find(vars(module), terms, "apply") and "START" not in vars(module):
        fields = game.survey(vars(module), source, terms)
        found = {name: constant("a state or a move", value) for name, value in fields.items()}
        return {"constants": constants(terms["game_names"]), "game": found}
    return {"constants": constants(terms["names"]), "lists": bool(game.find(vars(module), terms, "legal"))}


def handles_of(header: Header) -> Iterator[bytes]:
    """Yield a handle for each state. They are left out when all are empty."""
    texts = header.get("handles")
    return (base64.b64decode(text or "") for text in texts) if texts else itertools.repeat(b"")


def bind(terms: Header) -> Server | BatchServer:
    step_batch = vars(module).get("step_batch")
    if terms["carry"] or terms["signature"]["Players"] or not callable(step_batch):
        return Server(terms)
    from ringfence_batch import BatchServer  # it needs NumPy

    return BatchServer(step_batch, terms)


server: Server | BatchServer
lister: Lister


def handle(header: Header, body: bytes) -> Reply:
    global server, lister
    op = header["op"]
    if op == "step":
        return server.step(header, body)
    if op == "score":
        return server.score(header, body)
    if op == "search" and isinstance(server, Server):
        return server.search(header, body)
    if op == "list":
        return lister.list(header, body)
    if op == "unknown":
        return lister.unknown(body)
    if op == "spec":
        return describe_world(header), b""
    if op == "load":
        load(header["path"], body)
        return {}, b""
    if op == "bind":
        server, lister = bind(header), Lister(header)
        return {**server.describe(), "lists": bool(lister.listing)}, b""
    return {"constants": constants(header["names"])}, b""
