"""Writes live logs and points in formats that the binary reads. What the columns mean is its business."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ._errors import Error


def write_log(path: str, log: Any) -> str:
    """Write arrays as NPZ, which keeps their types, and anything else as JSON."""
    columns = columns_of(log)
    if columns is not None:
        flat = dict(leaves(columns))
        if any(hasattr(column, "dtype") for column in flat.values()) and (arrays := numeric(flat)):
            import numpy

            numpy.savez(path + ".npz", **arrays)
            return path + ".npz"
        if hasattr(log, "columns"):
            records = [dict(zip(columns, row)) for row in zip(*columns.values())]
        else:
            records = [columns]
    else:
        records = log if hasattr(log, "__iter__") else [log]
    with open(path + ".jsonl", "w", encoding="utf-8") as file:
        for record in records:
            if (named := columns_of(record)) is None:
                raise Error("a log needs names: give a dict of arrays, dicts of steps, a data frame or a replay buffer")
            print(json.dumps(named, default=plain), file=file)
    return file.name


def columns_of(log: Any) -> dict[str, Any] | None:
    if isinstance(log, Mapping):
        return {str(name): column for name, column in log.items()}
    if hasattr(log, "_asdict"):
        return dict(log._asdict())
    if hasattr(log, "columns"):  # pandas or Polars
        log = log.reset_index() if all(getattr(getattr(log, "index", None), "names", [None])) else log
        return {str(name): log[name].to_numpy() for name in log.columns}
    if names := getattr(getattr(log, "dtype", None), "names", None):
        return {name: log[name] for name in names}
    if hasattr(log, "__dict__") and not hasattr(log, "__iter__"):  # a replay buffer, or a dataclass
        return {name: x for name, x in vars(log).items() if is_data(x)}
    return None


def is_data(x: object) -> bool:
    if isinstance(x, dict):
        return all(hasattr(column, "__array__") for column in x.values())
    return isinstance(x, (int, float, list)) or hasattr(x, "__array__")


def leaves(columns: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, column in columns.items():
        if isinstance(column, Mapping):
            yield from leaves(column, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", column


def numeric(columns: dict[str, Any]) -> dict[str, Any] | None:
    """Return the columns as arrays of numbers, if they all are."""
    import numpy

    arrays = {}
    for name, column in columns.items():
        try:
            array = numpy.asarray(column.detach().cpu() if hasattr(column, "detach") else column)
            arrays[name] = numpy.asarray(array.tolist()) if array.dtype == object else array
        except ValueError:  # episodes of several lengths
            return None
    return arrays if all(array.dtype.kind in "biuf" for array in arrays.values()) else None


def plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") and not hasattr(value, "isoformat") else str(value)


def action_bounds(buffer: Any) -> list[tuple[float, float]]:
    """Return the bounds that a replay buffer's actions were scaled from, which its arrays do not show."""
    space = buffer.action_space
    return list(zip(space.low.flat, space.high.flat)) if hasattr(space, "low") else []


def write_points(path: str, points: Any) -> str:
    if hasattr(points, "to_csv"):
        points.to_csv(path + ".csv", index=False)
        return path + ".csv"
    with open(path + ".csv", "w", encoding="utf-8") as file:
        try:
            file.writelines(",".join(repr(float(x)) for x in point) + "\n" for point in points)
        except (TypeError, ValueError):
            raise Error("points must be rows of numbers") from None
    return file.name
