"""Generators that hand the real environment the draws of its compiled form, so that one can judge the other.

A script holds a step's draws in order: standard normal numbers as they are, and all others as fractions of 1.
"""

from __future__ import annotations

import contextlib
import math
import random
from collections.abc import Callable, Iterable, Iterator, MutableSequence
from typing import Any

import numpy as np

script: list[float] = []  # the next draw comes last
sequel = random.Random(0)  # for a step that goes on where the graph cannot


def take() -> float:
    return script.pop() if script else sequel.random()


def take_normal() -> float:
    return script.pop() if script else sequel.gauss(0, 1)


def below(count: int) -> int:
    return int(take() * count)


def shuffle(items: MutableSequence[Any]) -> None:
    order = list(range(len(items)))
    for i in reversed(order[1:]):
        j = below(i + 1)
        order[i], order[j] = order[j], order[i]
    items[:] = [np.copy(items[i]) if isinstance(items, np.ndarray) else items[i] for i in order]


def distinct(n: int, k: int) -> list[int]:
    """Floyd's algorithm."""
    chosen: list[int] = []
    for j in range(n - k, n):
        x = below(j + 1)
        chosen.append(j if x in chosen else x)
    shuffle(chosen)
    return chosen


def poisson(mean: float) -> int:
    u, count, term = take(), 0, math.exp(-mean)
    while term and (u := u - term) >= 0:
        count += 1
        term *= mean / count
    return count


def each(one: Callable[..., object], size: Any, *parameters: Any) -> Any:  # noqa: ANN401
    """Return an array of draws with the given size, or else with the shape of the parameters."""
    columns = np.broadcast_arrays(np.empty(() if size is None else size), *parameters)
    draws = np.reshape([one(*row[1:]) for row in zip(*(c.flat for c in columns))], columns[0].shape)  # noqa: B905
    return draws.item() if size is None and not draws.shape else draws


class Python(random.Random):
    def random(self) -> float:
        return take()

    def _randbelow(self, n: int) -> int:
        return below(n)

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        return mu + sigma * take_normal()

    normalvariate = gauss

    def sample(self, population: Any, k: int) -> list[Any]:  # type: ignore[override]  # noqa: ANN401
        return [population[i] for i in distinct(len(population), k)]


# ruff: noqa: ANN401 (each parameter is a number or an array)
class Numpy:
    """Stands for both a Generator and a RandomState."""

    shuffle = staticmethod(shuffle)

    def random(self, size: Any = None) -> Any:
        return each(take, size)

    def standard_normal(self, size: Any = None) -> Any:
        return each(take_normal, size)

    def rand(self, *shape: int) -> Any:
        return each(take, shape or None)

    def randn(self, *shape: int) -> Any:
        return each(take_normal, shape or None)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return each(lambda a, b: float(a) + (float(b) - float(a)) * take(), size, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return each(lambda mean, deviation: float(mean) + float(deviation) * take_normal(), size, loc, scale)

    def lognormal(self, mean: Any, sigma: Any, size: Any = None) -> Any:
        return each(lambda a, b: math.exp(self.normal(a, b)), size, mean, sigma)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return each(lambda mean: -float(mean) * math.log(1 - take()), size, scale)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return each(lambda trials, odds: sum(int(take() < odds) for _ in range(trials)), size, n, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return each(poisson, size, lam)

    def integers(self, low: Any, high: Any = None, size: Any = None, dtype: Any = np.int64, endpoint: int = 0) -> Any:
        low, high = (0, low) if high is None else (low, high)
        drawn = each(lambda a, b: int(a) + below(int(b) - int(a) + endpoint), size, low, high)
        return drawn if dtype is int else np.array(drawn, dtype)[()]

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self.integers(low, high, size, dtype)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        count = len(a) if np.ndim(a) else a
        if not replace:
            places = np.array(distinct(count, size))
        elif p is None:
            places = each(lambda: below(count), size)
        else:
            sums = np.cumsum(p, dtype=float)
            places = each(lambda: int(np.sum(sums[:-1] / sums[-1] <= take())), size)
        return np.asarray(a)[places] if np.ndim(a) else places

    def permutation(self, x: Any) -> Any:
        items = np.array(x) if np.ndim(x) else np.arange(x)
        shuffle(items)  # type: ignore[arg-type]
        return items


PYTHON, NUMPY = Python(), Numpy()


def stand_in(x: object) -> object:
    """Return the scripted twin of a generator or of one of its methods, or else None."""
    owner = getattr(x, "__self__", None) if callable(x) else x
    kind = type(owner)
    twin = PYTHON if kind is random.Random else NUMPY if kind in (np.random.Generator, np.random.RandomState) else None
    return twin if twin is None or owner is x else getattr(twin, getattr(x, "__name__", ""), None)


def sites(owners: Iterable[object]) -> list[tuple[dict[str, Any], str]]:
    """Return where some objects, or the libraries' modules, hold a generator or one of its methods."""
    scopes = {id(owner): getattr(owner, "__dict__", None) for owner in (random, np.random, *owners)}
    return [(s, name) for s in scopes.values() if type(s) is dict for name, x in s.items() if stand_in(x)]


@contextlib.contextmanager
def following(key: float, draws: Iterable[float], places: list[tuple[dict[str, Any], str]]) -> Iterator[None]:
    """For a while, make the generators in these places give the draws that are not NaN, and then those of a key."""
    if places:
        sequel.seed(key)
    script[:] = reversed([x for x in draws if not math.isnan(x)])
    real = [(scope, name, scope[name]) for scope, name in places if stand_in(scope.get(name))]
    for scope, name, x in real:
        scope[name] = stand_in(x)
    try:
        yield
    finally:
        for scope, name, x in real:
            scope[name] = x
