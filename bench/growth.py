"""The part of the growth benchmark that needs Python.

growth.py write FILE ROWS WIDTH   writes a log of the rod, in the format that the name says
growth.py log ROWS                gates a live model on live arrays
growth.py world WIDTH             gates it on a live environment
"""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE / "testdata"), str(HERE.parent / "python")]


def record(rows: int, width: int) -> dict[str, NDArray[np.float64]]:
    rng = np.random.default_rng(0)
    state, action = rng.uniform(-1, 1, (rows, width)), rng.uniform(-1, 1, (rows, 1))
    heat = 0.9 * state + 0.05 * np.roll(state, 1, axis=1)
    heat[:, :1] += 0.1 * action
    return {"state": state, "action": action, "next_state": heat, "reward": heat[:, 0]}


def write(path: Path, log: dict[str, NDArray[np.float64]]) -> None:
    if path.suffix == ".npz":
        np.savez(path, allow_pickle=False, **log)
    elif path.suffix == ".h5":
        with importlib.import_module("h5py").File(path, "w") as file:
            file.update(log)
    elif path.suffix == ".parquet":
        table = importlib.import_module("pyarrow").table({name: list(column) for name, column in log.items()})
        importlib.import_module("pyarrow.parquet").write_table(table, path)
    elif path.suffix == ".csv":
        names = [f"{name}_{i}" for name in ("state", "action", "next_state") for i in range(log[name].shape[1])]
        np.savetxt(
            path, np.column_stack([*log.values()]), "%.9g", ",", header=",".join([*names, "reward"]), comments=""
        )
    else:
        rows = zip(*(column.tolist() for column in log.values()))
        path.write_text("".join(json.dumps(dict(zip(log, row))) + "\n" for row in rows))


def main(job: str, *words: str) -> None:
    if job == "write":
        write(Path(words[0]), record(int(words[1]), int(words[2])))
        return
    ringfence, model = importlib.import_module("ringfence"), importlib.import_module("rod")
    if job == "log":
        ringfence.gate(model, log=record(int(words[0]), 4))
    else:
        ringfence.gate(model, importlib.import_module("rod_env").Rod(int(words[0])), rollouts=200)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # status 1 would pass for a negative answer
        print(repr(error), file=sys.stderr)
        sys.exit(2)
