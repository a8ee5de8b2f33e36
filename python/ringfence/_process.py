"""Runs the binary, and follows its events: lines of JSON that give progress, and then the result."""

from __future__ import annotations

import functools
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable

from ._errors import Error, Timeout
from ._progress import Progress
from ._result import Fields, Result

GRACE = 5  # seconds for an interrupted command to clean up


@functools.cache
def binary() -> str:
    """Return the binary that was installed with this package, wherever the installer put it."""
    if named := os.environ.get("RINGFENCE_BINARY"):
        return named
    from ._commands import __version__

    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    places = ["bin/ringfence"]  # after pip install --target
    record = os.path.join(packages, f"ringfence-{__version__}.dist-info", "RECORD")
    if os.path.exists(record):
        with open(record, encoding="utf-8") as lines:
            places += [line.rsplit(",", 2)[0].strip('"') for line in lines]
    for place in places:
        if place.endswith("bin/ringfence") and os.path.isfile(path := os.path.join(packages, place)):
            return os.path.realpath(path)
    raise Error("the package has lost its binary; install it again, or name one in RINGFENCE_BINARY")


def execute(arguments: list[str], rename: Callable[[str], str]) -> Result:
    """Run a command. Its output passes through rename, which hides the paths of temporary files."""
    # In a session of its own it hears of a Ctrl-C just once, from here. A second would skip its cleaning up.
    with subprocess.Popen(
        [binary(), "--events", *arguments],
        stdin=subprocess.PIPE,  # it stops when this closes, so it does not outlive a process that is killed
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "RINGFENCE_PYTHON": sys.executable},
        start_new_session=True,
    ) as process:
        try:
            last, remarks = follow(process, rename)
        except BaseException:
            stop(process)
            raise
    if last is None:
        raise Error(f"ringfence ended with status {process.returncode} and no result: {' '.join(remarks[:3])}")
    if last.result.get("outcome") in ("error", "timeout", "interrupted"):
        raise (Timeout if last.result.outcome == "timeout" else Error)(last.result.error)
    for remark in remarks:
        warnings.warn(remark, stacklevel=5)
    result = Result(last.result)
    result.exit_status, result._text = process.returncode, last.text
    return result


def follow(process: subprocess.Popen[str], rename: Callable[[str], str]) -> tuple[Fields | None, list[str]]:
    """Show progress until the output ends. Return the event with the result, and the lines that are no events."""
    last, remarks, progress = None, [], Progress()
    try:
        for line in map(rename, process.stdout or ()):
            if not line.startswith("{"):
                remarks.append(line.strip())
            elif "result" in (event := json.loads(line, object_hook=Fields)):
                last = event
            else:
                progress.show(event.task, event.done, event.total)
    finally:
        progress.erase()
    return last, remarks


def stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.communicate(timeout=GRACE)
    except subprocess.TimeoutExpired:
        process.kill()
