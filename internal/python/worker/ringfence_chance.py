"""Owns the random generators of a worker: seeds them, and notices when they are drawn from."""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar

T = TypeVar("T")
PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645

# Generators that the user's code leaves unseeded take their seeds from here.
entropy = random.Random(0)
# Every generator that outlives a transition, as far as is known.
watched: list[Any] = [random.seed.__self__]  # type: ignore[attr-defined]


class SeedOnImport:
    """Seeds NumPy and PyTorch the moment they are imported, by whichever file."""

    def __init__(self) -> None:
        self.waiting = {"numpy.random", "torch"}

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        self.waiting.remove(name)
        spec = importlib.util.find_spec(name)
        self.waiting.add(name)  # asking whether a module exists does not import it
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    adopt(module)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


def adopt(library: Any) -> None:  # noqa: ANN401
    if library.__name__ == "torch":
        library.manual_seed(0)
        watched.append(library.default_generator)
    else:
        library.seed(0)
        library.bit_generator.randbits = entropy.getrandbits
        watched.append(library.mtrand._rand)


def own_seeds() -> None:
    """Make every worker start from the same random state."""
    seed = random.Random.seed

    def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:  # noqa: ANN401
        seed(self, entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed_from_entropy  # type: ignore[method-assign]
    random.seed(0)
    sys.meta_path.insert(0, SeedOnImport())
    for name in ("numpy.random", "torch"):
        if name in sys.modules:
            adopt(sys.modules[name])


def generator_types() -> tuple[type, ...]:
    numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
    return (
        random.Random,
        *((numpy.Generator, numpy.RandomState) if numpy else ()),
        *([torch.Generator] if torch else ()),
    )


def generators(objects: Iterable[object]) -> list[Any]:
    """Return the generators among the objects that have a state."""
    kinds = generator_types()
    return [x for x in objects if issubclass(type(x), kinds) and not isinstance(x, random.SystemRandom)]


def watch_all() -> None:
    """Watch every generator that now exists."""
    known = {id(entropy), *map(id, watched)}
    watched.extend(x for x in generators(gc.get_objects()) if id(x) not in known)


def mark(sources: Iterable[Any]) -> list[object]:
    """Return a value that changes whenever one of the generators is drawn from."""
    marks: list[object] = []
    for source in sources:
        if isinstance(source, random.Random):
            marks.append(source.getstate())
        elif hasattr(source, "_bit_generator"):
            marks += [v.tobytes() if hasattr(v, "ndim") else v for v in flat_values(source._bit_generator.state)]
        else:
            marks.append(source.get_state().numpy().tobytes())
    return marks


def flat_values(state: dict[str, Any]) -> list[Any]:
    return [v for value in state.values() for v in (value.values() if isinstance(value, dict) else [value])]


def reseed(sources: Iterable[Any], seed: int) -> None:
    """Start each generator on a stream of its own."""
    for i, source in enumerate(sources):
        key = (seed * 1_000_003 + i) % (1 << 63)
        if hasattr(source, "bit_generator"):
            source.bit_generator.state = type(source.bit_generator)(key).state
        elif hasattr(source, "manual_seed"):
            source.manual_seed(key)
        else:
            source.seed(key % 4_294_967_291)  # NumPy's legacy seeds have 32 bits


class Keys:
    """Makes every draw of a step follow from its key, by seeding the generators before it.

    Seeding is slow, so it covers only the generators that have been seen to move. Work that moves
    another is void, and is done again. A generator is known by its place in a list of them all.
    """

    def __init__(self) -> None:
        self.drawing: list[int] = []

    def use(self, sources: Sequence[Any], key: float) -> None:
        for i in self.drawing:
            source, seed = sources[i], int(key) << 16 | i
            bits: Any = getattr(source, "bit_generator", None)
            if type(bits).__name__ == "PCG64":  # this is several times faster than seeding it
                state = {"state": seed * PCG_MULTIPLIER % (1 << 128), "inc": 2 * seed + 1}
                bits.state = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
            elif generators([source]):
                reseed([source], seed)

    @contextlib.contextmanager
    def watching(self, find: Callable[[], Sequence[Any]]) -> Iterator[None]:
        """Raise Unkeyed if the block draws from a generator that was not being seeded."""
        idle = [(i, x, mark([x])) for i, x in enumerate(find()) if i not in self.drawing and generators([x])]
        known = len(find())
        try:
            yield
        finally:  # an error may come of the stray draw
            moved = [i for i, x, before in idle if mark([x]) != before] + list(range(known, len(find())))
            if moved:
                self.drawing = sorted({*self.drawing, *moved})
                raise Unkeyed


class Unkeyed(BaseException):
    """Some work drew from a generator that its keys did not seed."""


def until_keyed(work: Callable[[], T]) -> T:
    while True:
        with contextlib.suppress(Unkeyed):
            return work()


def everywhere() -> list[Any]:
    """Return the generators that outlive a transition, after the one that seeds any new ones."""
    return [entropy, *watched]
