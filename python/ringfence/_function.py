"""Finds the text of a live function, and accepts it only if it compiles to the function's own bytecode."""

from __future__ import annotations

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Union

Definition = Union[ast.FunctionDef, ast.Lambda]

# Through these, code reaches variables or attributes that it does not name.
REFLECTION = set("getattr setattr hasattr delattr vars dir globals locals eval exec __dict__ __class__".split())


class Unwritable(Exception):
    """What keeps an object from being written as source."""


def within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from within(constant)


def meaning(constant: object) -> object:
    """Return all that decides what code does, without where it stands."""
    if isinstance(constant, CodeType):
        code = constant
        variables = code.co_varnames, code.co_freevars, code.co_cellvars, code.co_argcount, code.co_kwonlyargcount
        return code.co_code, code.co_names, variables, code.co_flags & 0xC, [meaning(c) for c in code.co_consts]
    if isinstance(constant, str):  # before Python 3.11, a function's qualified name is a constant
        return [constant.rpartition("<locals>.")[2]]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)


@functools.lru_cache(16)
def parse(text: str) -> tuple[list[Definition], set[str]]:
    """Return a file's functions, and the names that it imports."""
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return [], set()
    imported = {(n.asname or n.name).partition(".")[0] for n in nodes if isinstance(n, ast.alias)} - {"*"}
    return [n for n in nodes if isinstance(n, (ast.FunctionDef, ast.Lambda))], imported


def compiles_to(node: Definition, code: CodeType, imported: set[str]) -> bool:
    module = ast.parse("".join(f"import {name}\n" for name in imported) + f"def _({', '.join(code.co_freevars)}): 0")
    outer: ast.FunctionDef = module.body[-1]  # type: ignore[assignment]
    outer.body = [ast.copy_location(ast.Expr(node), node) if isinstance(node, ast.Lambda) else node]
    if isinstance(node, ast.FunctionDef) and node.name not in code.co_freevars:
        outer.body.insert(0, ast.copy_location(ast.Global([node.name]), node))
    try:
        compiled = compile(module, "", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return any(c.co_name == code.co_name and meaning(c) == meaning(code) for c in within(compiled))


def find(function: FunctionType) -> tuple[list[str], Definition | None]:
    """Return the lines of a function's file or cell, and its definition there, unless that has changed."""
    code = function.__code__
    linecache.checkcache(code.co_filename)  # its module may have been reloaded
    lines = linecache.getlines(code.co_filename, function.__globals__)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the user has had them once
        definitions, imported = parse("".join(lines))
        for node in definitions:
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
            # A call through an imported name compiles differently, except in a notebook, which compiles by statements.
            if first == code.co_firstlineno and any(compiles_to(node, code, i) for i in (imported, set())):
                return lines, node
    return lines, None


class Function:
    """A live function, with text that is known to be its own."""

    def __init__(self, function: FunctionType) -> None:
        self.live, code = function, function.__code__
        self.lines, node = find(function)
        if node is None:
            raise self.refusal("its source is missing, or has changed since it ran")
        self.node = node
        self.names = {name for c in within(code) for name in c.co_names}  # of attributes, among others
        self.locals = {name for c in within(code) for name in c.co_varnames + c.co_cellvars}
        instructions = [i for c in within(code) for i in dis.get_instructions(c)]
        self.globals = {i.argval for i in instructions if i.opname.endswith(("_GLOBAL", "LOAD_NAME"))}
        if reflects := sorted(REFLECTION & {*self.names, *code.co_freevars}):
            raise self.refusal(f"its use of {reflects[0]}")
        for inner in ast.walk(node):
            if isinstance(inner, ast.Nonlocal) and {*inner.names} & {*code.co_freevars}:
                raise self.refusal("nonlocal")

    def refusal(self, what: str) -> Unwritable:
        return Unwritable(f"the function {self.live.__code__.co_name}: {what}")

    def parameters(self, defaults: list[str], keyword_defaults: dict[str, str]) -> str:
        """Return the parameters without annotations, and with these expressions as defaults."""
        given = self.node.args
        words = [arg.arg for arg in given.posonlyargs + given.args]
        for i, default in enumerate(defaults, len(words) - len(defaults)):
            words[i] += f"={default}"
        if given.posonlyargs:
            words.insert(len(given.posonlyargs), "/")
        if given.vararg or given.kwonlyargs:
            words.append("*" + (given.vararg.arg if given.vararg else ""))
        for name in (arg.arg for arg in given.kwonlyargs):
            words.append(f"{name}={keyword_defaults[name]}" if name in keyword_defaults else name)
        return ", ".join(words + ([f"**{given.kwarg.arg}"] if given.kwarg else []))

    def body(self, renamed: dict[str, str]) -> tuple[int, str]:
        """Return the line for the header, and the text that follows its colon, with some variables renamed."""
        nodes: list[ast.expr | ast.stmt] = [self.node.body] if isinstance(self.node, ast.Lambda) else [*self.node.body]
        if getattr(nodes[0], "decorator_list", None):
            raise self.refusal("it opens with a decorator")
        first, last = nodes[0], nodes[-1]
        lines = [line.encode() for line in self.lines[first.lineno - 1 : last.end_lineno]]  # columns count bytes
        lines[-1] = lines[-1][: last.end_col_offset]
        inside = [node for top in nodes for node in ast.walk(top)]
        declared = {name for node in inside if isinstance(node, ast.Global) for name in node.names}
        if clash := sorted(renamed.keys() & (self.locals | declared)):
            raise self.refusal(f"{clash[0]} names two things")
        uses = [(n.lineno, n.col_offset, n.id) for n in inside if isinstance(n, ast.Name) and n.id in renamed]
        for number, column, name in sorted(uses, reverse=True):
            line = lines[number - first.lineno]
            if not line.startswith(name.encode(), column):  # as in an f-string, before Python 3.12
                raise self.refusal(f"{name} cannot be renamed")
            lines[number - first.lineno] = line[:column] + renamed[name].encode() + line[column + len(name.encode()) :]
        text = b"".join(lines)
        if isinstance(self.node, ast.Lambda):
            return first.lineno, f" return ({text[first.col_offset :].decode()})"
        if text[: first.col_offset].strip():
            return first.lineno, " " + text[first.col_offset :].decode()
        gap = first.lineno - self.node.lineno
        return self.node.lineno, "\n" * gap + text.decode()
