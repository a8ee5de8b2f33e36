"""Copies the arrays of an HDF5 file, or of a Minari dataset, into NumPy's own format.

It first replies with their names. Then, for each index that it reads, it appends that array to file
descriptor 3 and replies with its place. Episodes that are stored apart are joined end to end: a column
that stops short of the final observation gets NaN there, and the column episode_id is added.
"""

# ruff: noqa: ANN401 (h5py and pyarrow have no types)
from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

Arrays = dict[str, Any]  # each has a shape and a dtype, and can be sliced
Episode = Callable[[], Arrays]
SLICE_VALUES = 1 << 20


def hdf5_arrays(group: Any, prefix: str = "") -> Arrays:
    """Return the datasets below a group, with a tuple's parts in order. Links are not followed."""
    import h5py

    arrays: Arrays = {}
    for name in sorted(group, key=lambda name: (re.sub(r"\d+$", "", name), len(name), name)):
        if isinstance(group.get(name, getlink=True), h5py.HardLink):
            item, path = group[name], prefix + name.removeprefix("_index_")  # as Minari names a tuple's parts
            if isinstance(item, h5py.Group):
                arrays.update(hdf5_arrays(item, f"{path}."))
            elif isinstance(item, h5py.Dataset):
                arrays[path] = item
    return arrays


def d3rlpy_episode(file: Any, i: int) -> Arrays:
    """Return an episode of d3rlpy 2 with the names of d3rlpy 1."""
    import numpy as np

    arrays = {name: file[f"{name}_{i}"] for name in ("actions", "rewards")}
    if f"observations_{i}" in file:
        arrays["observations"] = file[f"observations_{i}"]
    part = 0
    while f"observations_{i}_{part}" in file:
        arrays[f"observations_{part}"] = file[f"observations_{i}_{part}"]
        part += 1
    last = np.arange(len(arrays["actions"]))[::-1] == 0
    return {**arrays, "terminals": last & bool(file[f"terminated_{i}"][()]), "episode_terminals": last}


def open_hdf5(path: Path) -> Arrays | list[Episode]:
    import h5py

    file = h5py.File(path, "r")
    if "num_episodes" in file and "columns" in file:
        return [partial(d3rlpy_episode, file, i) for i in range(int(file["num_episodes"][()]))]
    numbered = {int(match[1]): name for name in file if (match := re.fullmatch(r"episode_(\d+)", name))}
    if numbered and isinstance(file[numbered[min(numbered)]], h5py.Group):
        return [partial(hdf5_arrays, file[numbered[i]]) for i in sorted(numbered)]
    return hdf5_arrays(file)


def leaves(name: str, space: dict[str, Any]) -> Iterator[tuple[str, list[int] | None]]:
    """Yield the name and the shape of each part of a space, as Minari's metadata describes it."""
    parts = space.get("subspaces")
    if parts is None:
        yield name, space.get("shape")
        return
    for key, part in parts.items() if isinstance(parts, dict) else enumerate(parts):
        yield from leaves(f"{name}.{key}", part)


def arrow_episode(folder: Path, storage: str, shapes: dict[str, list[int] | None]) -> Arrays:
    """Return an episode of Minari's arrow or parquet storage, which flattens arrays and pads the last row."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.dataset

    table = pyarrow.dataset.dataset(folder, format=storage, ignore_prefixes=["_", ".", "metadata.json"]).to_table()
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    arrays = {}
    for name in [*shapes, "rewards", "terminations", "truncations"]:
        column = table[name].combine_chunks()
        while hasattr(column.type, "value_type"):
            column = column.flatten()
        values = np.asarray(column).reshape(len(table), -1)
        shape = shapes.get(name) or ([] if values.shape[1] == 1 else [values.shape[1]])
        values = values.reshape(len(table), *shape)
        arrays[name] = values if name.startswith("observations") else values[:-1]
    return arrays


def open_minari(folder: Path) -> Arrays | list[Episode]:
    described = folder / "metadata.json"
    metadata = json.loads(described.read_text()) if described.exists() else {}
    shapes: dict[str, list[int] | None] = {}
    for name in ("observation", "action"):
        space = metadata.get(f"{name}_space", "{}")
        shapes.update(leaves(f"{name}s", json.loads(space) if isinstance(space, str) else space))
    storage = metadata.get("data_format", "hdf5")
    if storage != "hdf5":
        return [partial(arrow_episode, folder / str(i), storage, shapes) for i in range(metadata["total_episodes"])]
    episodes = open_hdf5(folder / "main_data.hdf5")
    if isinstance(episodes, dict) or not episodes:
        return episodes
    if len(episodes) != metadata.get("total_episodes", len(episodes)):
        raise ValueError(f"its metadata counts {metadata['total_episodes']} episodes, but it holds {len(episodes)}")
    first = episodes[0]()  # which fixes the order of the columns: that of the spaces
    return [lambda: {**{name: first[name] for name in shapes if name in first}, **first}, *episodes[1:]]


def check_numbers(array: Any) -> None:
    if array.dtype.kind not in "biuf" or array.shape is None:
        raise ValueError("the array must hold bool, integers, float32 or float64")


def write_header(out: BinaryIO, dtype: Any, shape: tuple[int, ...]) -> None:
    """Write a header of fixed length, so that it can be written again once the rows are counted."""
    text = repr({"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}).ljust(501) + "\n"
    out.write(b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode())


def write_rows(out: BinaryIO, array: Any, dtype: Any) -> None:
    import numpy as np

    if not array.shape:
        out.write(np.asarray(array[()], dtype).tobytes())
        return
    rows = max(SLICE_VALUES // max(int(np.prod(array.shape[1:])), 1), 1)
    for start in range(0, len(array), rows):
        out.write(np.asarray(array[start : start + rows], dtype).tobytes())


def write_joined(out: BinaryIO, episodes: list[Episode], name: str) -> None:
    import numpy as np

    start, total = out.tell(), 0
    sample = episodes[0]().get(name, np.zeros(0))
    check_numbers(sample)
    dtype = sample.dtype if sample.dtype.kind == "f" else np.dtype(np.float64)
    write_header(out, dtype, ())
    for i, episode in enumerate(episodes):
        arrays = episode()
        rows = next((len(arrays[key]) for key in arrays if key.startswith(("obs", "state"))), 0)
        array = np.full(rows, i) if name == "episode_id" else arrays[name]
        if array.shape[1:] != sample.shape[1:] or rows - len(array) not in (0, 1):
            raise ValueError(f"in episode {i} its shape is {array.shape}, beside {rows} observations")
        write_rows(out, array, dtype)
        write_rows(out, np.full((rows - len(array), *array.shape[1:]), np.nan), dtype)
        total += rows
    out.seek(start)
    write_header(out, dtype, (total, *sample.shape[1:]))
    out.seek(0, os.SEEK_END)


def serve(path: Path, out: BinaryIO) -> None:
    log = open_minari(path) if path.is_dir() else open_hdf5(path)
    if not log:
        raise ValueError("the log holds no transitions")
    names = list(log) if isinstance(log, dict) else list({**log[0](), "episode_id": None})
    reply(names=names)
    for line in sys.stdin:
        name, start = names[int(line)], out.tell()
        try:
            if isinstance(log, dict):
                check_numbers(log[name])
                write_header(out, log[name].dtype, log[name].shape)
                write_rows(out, log[name], log[name].dtype)
            else:
                write_joined(out, log, name)
            out.flush()
            reply(start=start, end=out.tell())
        except ValueError as error:  # the column may be one that ringfence can do without
            reply(error=str(error))


def reply(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]), os.fdopen(3, "wb"))
    except ModuleNotFoundError as error:
        reply(error=f"reading it needs {error.name}, which {sys.executable} lacks; install it, or give --python")
    except Exception as error:
        reply(error=f"cannot read it: {type(error).__name__}: {error}")
