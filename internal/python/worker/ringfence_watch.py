"""Notes the paths that the user's code depends on, for the next reply to report."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_from_cache
from typing import Any

import ringfence_wire as wire

# These libraries open files in C, out of an audit hook's sight. So all files of their kinds count as read.
NATIVE_READERS = {
    "h5py": (".h5", ".hdf5"),
    "mujoco": (".xml", ".urdf", ".mjb", ".stl", ".obj", ".msh"),
    "onnxruntime": (".onnx",),
    "pyarrow": (".parquet", ".feather", ".arrow"),
    "pybullet": (".urdf", ".sdf", ".stl", ".obj"),
    "safetensors": (".safetensors",),
}
EVENTS = frozenset(("open", "import", "os.stat", "ctypes.dlopen", "sqlite3.connect", "os.listdir", "os.scandir"))
MODULE_ENDINGS = (".py", "/__init__.py", *EXTENSION_SUFFIXES)
STANDARD_LIBRARY = os.path.dirname(os.__file__)

seen: set[tuple[str, str]] = set()


def report(kind: str, path: str) -> None:
    if (kind, path) not in seen:
        seen.add((kind, path))
        wire.accesses.append({"kind": kind, "path": path})


def is_installed(path: str) -> bool:
    return "/site-packages" in path or "/dist-packages" in path


def note(kind: str, given: object) -> None:
    if not isinstance(given, (str, bytes, os.PathLike)):
        return  # a descriptor
    try:
        path = os.path.join(os.getcwd(), os.fsdecode(given))
        if path.endswith(".pyc") and "/__pycache__/" in path:
            path = source_from_cache(path)
    except (OSError, ValueError):
        return
    if is_installed(path) or not path.startswith((STANDARD_LIBRARY, "/proc/", "/sys/", "/dev/")):
        report(kind, path)


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in EVENTS:
        return
    if event == "open":
        flags = arguments[2]
        note("written" if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) else "opened", arguments[0])
    elif event == "import":  # it has a file only for an extension module
        note("opened", arguments[1])
    elif event == "os.stat":
        note("probed", arguments[0])
    elif event in ("ctypes.dlopen", "sqlite3.connect"):
        note("opened", arguments[0])
    elif "importlib" not in sys._getframe(1).f_code.co_filename:  # an import depends only on its own name
        note("listed", arguments[0] or ".")


class ImportWatcher:
    """Finds nothing, but notes every file that would satisfy an import, since a new one could shadow the old."""

    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> None:
        for suffix in NATIVE_READERS.get(name, ()):
            report("suffix", suffix)
        for folder in sys.path if path is None else path:
            if isinstance(folder, str) and (path is None or not is_installed(folder)):
                for ending in MODULE_ENDINGS:
                    note("opened", os.path.join(folder, name.rpartition(".")[2] + ending))


class AuditedStat:
    """os.stat, with the audit event that it lacks. A plain function would be bound as a method by old pathlibs."""

    __name__ = "stat"
    plain = os.stat

    def __call__(self, path: Any, **options: Any) -> os.stat_result:  # noqa: ANN401
        sys.audit("os.stat", path)
        return AuditedStat.plain(path, **options)


def start(watched: bool) -> None:
    # It is replaced even when nobody listens, so that a step's counted cost is the same either way.
    os.stat = AuditedStat()
    for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if AuditedStat.plain in abilities:
            abilities.add(os.stat)
    if watched:
        sys.meta_path.insert(0, ImportWatcher())
        sys.addaudithook(audit)
