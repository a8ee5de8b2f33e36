"""The worker's end of the pipes, and what all workers share: numbers in and out, and faults."""

from __future__ import annotations

import errno
import json
import math
import os
import re
import signal
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from time import monotonic
from types import FrameType
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")
Header = dict[str, Any]
Reply = tuple[Header, bytes]
Numbers = Sequence[float]

REQUESTS, REPLIES = 3, 4
LENGTHS = struct.Struct("II")
MAX_MESSAGE = 400
LIST, SCALAR, ARRAY, TUPLE, DICT = range(5)  # sim.Form
FLOAT64, FLOAT32, INTEGER = range(3)  # sim.Kind

PLAIN, BOOLEAN, SYMBOLIC, MIXED = range(4)  # sim.Coding
FIRST_SYMBOL = -1000  # sim.FirstSymbol

orders: Header = {}
accesses: list[Header] = []  # not yet reported
next_beat = 0.0


class Stop(BaseException):
    """A failure to run at all, as opposed to the fault of one transition."""


class ResultError(Exception):
    """The user's code returned something of the wrong kind or size."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


def send(header: Header | None, body: bytes = b"") -> None:
    if header is not None and accesses:
        header = {**header, "accesses": accesses.copy()}
        del accesses[: len(header["accesses"])]
    head = b"" if header is None else json.dumps(header).encode()
    frame = memoryview(LENGTHS.pack(len(head), len(body)) + head + body)
    while frame:
        frame = frame[os.write(REPLIES, frame) :]


def ask(question: bytes) -> tuple[bytes, bytes]:
    """Put a question to ringfence in the middle of a request, and return the head and body of the answer."""
    send(None, question)
    frame = os.read(REQUESTS, 1 << 16)  # most answers come whole, and nothing follows one
    while len(frame) < LENGTHS.size or len(frame) < LENGTHS.size + sum(LENGTHS.unpack_from(frame)):
        frame += os.read(REQUESTS, 1 << 20) or os._exit(0)
    split = LENGTHS.size + LENGTHS.unpack_from(frame)[0]
    return frame[LENGTHS.size : split], frame[split:]


def serve(requests: BinaryIO, given: Header, handle: Callable[[Header, bytes], Reply]) -> None:
    """Answer requests until the pipe closes."""
    global next_beat
    orders.update(given)
    os.set_inheritable(REQUESTS, False)
    os.set_inheritable(REPLIES, False)
    signal.signal(signal.SIGUSR1, report_stuck)
    sys.argv[:] = [orders["name"]]
    reserve = bytearray(1 << 20)  # given up to report that memory ran out
    send({})
    while lengths := requests.read(LENGTHS.size):
        head, body = map(requests.read, LENGTHS.unpack(lengths))
        next_beat = monotonic() + orders["beat"]
        try:
            send(*handle(json.loads(head), body))
        except Stop as error:
            send({"error": str(error)})
        except BaseException as error:
            reserve.clear()
            send({"error": describe(error)})
    os._exit(0)  # threads of the user's must not keep the process alive


def alive(items: Iterable[T]) -> Iterator[T]:
    """Yield the items, with a sign of life now and then between two of them."""
    global next_beat
    for item in items:
        yield item
        if monotonic() > next_beat:
            send(None)
            next_beat = monotonic() + orders["beat"]


def report_stuck(_signal: int, frame: FrameType | None) -> None:
    stack = []
    while frame:
        stack.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    send({"stuck": place(stack)})
    os._exit(1)


def place(stack: Iterable[tuple[str, int]]) -> str:
    """Name the first of these lines that is the user's own."""
    name: str = orders["name"]
    folder = os.path.join(orders["folder"], "") if orders["folder"] else None
    for file, line in stack:
        if file == name:
            return f"{name}:{line}"
        if not os.path.isabs(file) or "-packages/" in file or file.startswith(sys.base_prefix):
            continue
        if folder and file.startswith(folder):
            file = os.path.normpath(os.path.join(orders["given_folder"], file[len(folder) :]))
        return f"{file}:{line}"
    return name


def out_of_memory(error: BaseException) -> bool:
    # PyTorch's allocator raises a RuntimeError, and mmap an OSError.
    return isinstance(error, MemoryError) or (
        isinstance(error, (RuntimeError, OSError)) and "allocate memory" in str(error)
    )


def describe(error: BaseException) -> str:
    """Return `file:line: ExceptionType: message`."""
    stack, trace = [], error.__traceback__
    while trace:
        stack.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    try:
        kind, message = type(error).__name__, str(error)[: MAX_MESSAGE // 2]
    except Exception:
        kind, message = "Exception", "its message cannot be printed"
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        stack.append((error.filename, error.lineno))
        message = error.msg
    if isinstance(error, ResultError):
        kind, stack = "ValueError", [(orders["name"], error.line)] if error.line else []
    if out_of_memory(error) and orders["memory"]:
        kind, message = "MemoryError", f"stopped at the cap of {orders['memory'] >> 20} MiB, which --memory raises"
    elif "cage" in orders:
        message += confinement_hint(error, message, stack)
    message = re.sub(" at 0x[0-9a-f]+", "", message)  # addresses differ from worker to worker
    return f"{place(reversed(stack))}: {kind}{': ' if message else ''}{message}"[:MAX_MESSAGE]


def is_denied(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return error.errno == errno.EACCES
    return False


def confinement_hint(error: BaseException, message: str, stack: list[tuple[str, int]]) -> str:
    files = [os.path.basename(file) for file, _ in stack[-1:]]
    if isinstance(error, KeyError) and files in (["<frozen os>"], ["os.py"]):
        return " (a confined model sees none of your environment variables; see --trust)"
    # Libraries that open files in C report a denial in their own words, such as "empty file 'robot.xml'".
    if getattr(error, "errno", 0) == errno.EACCES or any(map(is_denied, re.findall(r"[\w./-]+\.[a-z]\w*", message))):
        return " (a confined model writes nothing, and reads only modules and weights; allow more with --read PATH)"
    if isinstance(error, PermissionError) or (isinstance(error, OSError) and files in (["socket.py"], ["request.py"])):
        return " (a confined model cannot write, connect or start processes; see --trust)"
    return ""


class Faults:
    """The faults of one reply. A transition that has one ends in its status."""

    def __init__(self, state_size: int) -> None:
        self.blank = (0.0,) * (state_size + 1)
        self.index: dict[str, int] = {}

    def outcome(self, error: BaseException) -> Numbers:
        escalate(error)
        return (*self.blank, 2 + self.index.setdefault(describe(error), len(self.index)))

    def reply(self, body: bytes) -> Reply:
        return {"faults": list(self.index)}, body


def escalate(error: BaseException) -> None:
    """Raise the error again if it is no property of the transition that met it."""
    if isinstance(error, Stop) or out_of_memory(error):
        raise error


def rows(body: bytes, width: int) -> list[Numbers]:
    return list(struct.iter_unpack(f"{width}d", body))


def flatten(value: Any, limit: int, depth: int = 0) -> list[float]:  # noqa: ANN401
    """Return the numbers in a number, or in sequences of them. It may stop early beyond the limit."""
    if hasattr(value, "tolist"):  # arrays, tensors and their scalars
        value = value.tolist()
    if type(value) in (list, tuple) and {*map(type, value)} == {float}:
        return list(value)
    if hasattr(value, "__float__") and not isinstance(value, complex):
        return [float(value)]
    if isinstance(value, (str, bytes, Mapping, Set)) or not hasattr(value, "__len__") or depth > 32:
        raise ResultError("None" if value is None else f"a {type(value).__name__}")
    flat: list[float] = []
    for item in value:
        flat += flatten(item, limit, depth + 1)
        if len(flat) > limit:
            break
    return flat


def numbers(value: object, size: int, what: str, line: int = 0) -> list[float]:
    """Return exactly so many numbers from the value."""
    try:
        flat = flatten(value, size + 1000)
    except ResultError as error:
        raise ResultError(f"{what} has {error} where a number belongs", line) from None
    if len(flat) != size:
        raise ResultError(f"{what} has {len(flat)} numbers, not {size}", line)
    return flat


def keys_of(layout: Header) -> list[Any]:
    """Return the keys of a sim.Layout's parts, or their indices. A leaf has none."""
    if layout["Form"] != DICT:
        return list(range(len(layout.get("Parts", ()))))
    return [int(key) if layout.get("IntKeys") else key for key in layout.get("Keys", ())]


def has_array(layout: Header) -> bool:
    return layout["Form"] == ARRAY or any(map(has_array, layout.get("Parts", ())))


def symbols_of(layout: Header) -> tuple[Any, ...]:
    def symbol(value: object) -> object:
        return tuple(map(symbol, value)) if isinstance(value, list) else value

    return tuple(map(symbol, layout.get("Symbols", ())))


def symbol_reader(layout: Header, what: str, line: int) -> Callable[[Any], list[float]]:
    """Return the reader of a leaf that holds symbols."""
    mixed, size = layout["Coding"] == MIXED, len(layout["Kinds"] or ())
    codes = {symbol: float(FIRST_SYMBOL - k if mixed else k) for k, symbol in enumerate(symbols_of(layout))}

    def encode(cell: Any) -> float:  # noqa: ANN401
        if mixed and hasattr(cell, "__float__") and cell > FIRST_SYMBOL:
            return float(cell)
        try:
            return codes[cell]
        except (KeyError, TypeError):
            raise ResultError(f"{what} holds a value that the world's never does: {cell!r:.40}", line) from None

    def read(value: Any) -> list[float]:  # noqa: ANN401
        cells = [value] if layout["Form"] == SCALAR else value
        if len(cells) != size:
            raise ResultError(f"{what} has {len(cells)} items, and should have {size}", line)
        return list(map(encode, cells))

    return read


def reader(layout: Header, what: str, line: int = 0) -> Callable[[Any], list[float]]:
    """Return the function that gives the components of a value, which must have a sim.Layout."""
    keys, is_dict = keys_of(layout), layout["Form"] == DICT
    if layout.get("Symbols"):
        return symbol_reader(layout, what, line)
    if not keys and not is_dict:
        size = len(layout["Kinds"] or ())
        return lambda value: numbers(value, size, what, line)
    parts = [(key, reader(layout["Parts"][i], f"{what}[{json.dumps(key)}]", line)) for i, key in enumerate(keys)]

    def read(value: Any) -> list[float]:  # noqa: ANN401
        if is_dict and not isinstance(value, Mapping):  # a named tuple or a dataclass will do
            value = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", value)
        if isinstance(value, Mapping) != is_dict or isinstance(value, (str, Set)) or not hasattr(value, "__len__"):
            raise ResultError(f"{what} is a {type(value).__name__}, unlike the world's", line)
        for key in keys if is_dict else ():
            if key not in value:
                raise ResultError(f"{what} lacks the key {json.dumps(key)}", line)
        if len(value) != len(keys):
            unit = "keys" if is_dict else "items"
            raise ResultError(f"{what} has {len(value)} {unit}, and should have {len(keys)}", line)
        return [x for key, read_part in parts for x in read_part(value[key])]

    return read


def whole(x: float) -> float:
    return int(x) if x.is_integer() else x


def decoding(layout: Header, kind: int, name: str) -> str:
    """Return an expression for what a component of a leaf stands for."""
    number = f"whole({name})" if kind == INTEGER else name
    if not (coding := layout.get("Coding", PLAIN)):
        return number
    symbols = repr(symbols_of(layout))
    if coding == MIXED:
        return f"({number} if {name} > {FIRST_SYMBOL} else {symbols}[{FIRST_SYMBOL} - int({name})])"
    return f"{symbols}[int({name})]" if coding == SYMBOLIC else f"bool({name})"


def builder(layout: Header, numpy: Any) -> Callable[[Numbers], object]:  # noqa: ANN401
    """Return the function that makes a fresh value of a layout from its components."""
    names = [f"x{j}" for j in range(len(layout["Kinds"]))]
    scope: dict[str, Any] = {"whole": whole, "array": numpy and numpy.array}
    exec(f"def build(row):\n    {', '.join(names)}, = row\n    return {display(layout, names, bool(numpy))}", scope)
    return scope["build"]  # type: ignore[no-any-return]


def display(layout: Header, names: list[str], numpy: bool) -> str:
    """Return an expression, over `whole` and `array`, that builds a fresh value of the layout from these variables."""
    kinds, form = layout["Kinds"], layout["Form"]
    if keys := keys_of(layout):
        parts, start = [], 0
        for key, part in zip(keys, layout["Parts"]):  # noqa: B905 (Python 3.9 has no strict zip)
            end = start + len(part["Kinds"] or ())
            value = display({**part, "Kinds": kinds[start:end]}, names[start:end], numpy)
            parts.append(f"{key!r}: {value}," if form == DICT else f"{value},")
            start = end
        return {DICT: "{%s}", TUPLE: "(%s)", LIST: "[%s]"}[form] % " ".join(parts)
    if not names:
        return {DICT: "{}", TUPLE: "()"}.get(form, "[]")
    items = ", ".join(decoding(layout, kinds[j], name) for j, name in enumerate(names))
    if form == SCALAR:
        return items
    if form == TUPLE:
        return f"({items},)"
    if form != ARRAY:
        return f"[{items}]"
    shape = layout["Shape"] or [len(names)]
    if numpy:
        return f"array(({items},))" + (f".reshape({shape})" if len(shape) > 1 else "")
    nested = items.split(", ")
    for length in reversed(shape):
        nested = [f"[{', '.join(nested[i : i + length])}]" for i in range(0, len(nested), length)]
    return nested[0]


def nominal_cost(run: Callable[[], object], limit: int = 200_000) -> float:
    """Return the nanoseconds that a call is taken to cost: a power of the root of 2, from counts and not from a clock.

    The call is abandoned after so many lines and calls.
    """
    scale = 3 if "numpy" in sys.modules else 1  # arithmetic on NumPy's numbers is that much slower
    weights = {"line": 50 * scale, "call": 160 * scale, "c_call": 100 * scale}
    events = cost = 0

    def count(_frame: FrameType, event: str, _argument: object) -> Any:  # noqa: ANN401
        nonlocal events, cost
        events, cost = events + 1, cost + weights.get(event, 0)
        if events == limit + 1:  # only once, or the other hook would raise it again while being removed
            raise Stop
        return count

    sys.setprofile(lambda frame, event, argument: event == "c_call" and count(frame, event, argument))
    sys.settrace(count)
    try:
        run()
    except BaseException:
        cost = cost if events <= limit else 0
    finally:
        sys.settrace(None)
        sys.setprofile(None)
    return in_steps_of_root_two(cost)


def in_steps_of_root_two(cost: float) -> float:
    """Round a cost, so that a few more lines in a library's next version seldom change a budget."""
    return float(round(2 ** (round(2 * math.log2(max(cost, 1))) / 2)))
