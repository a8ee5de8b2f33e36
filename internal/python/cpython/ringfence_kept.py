"""Reads a file's text for state that it keeps between steps, in order to name it.

That is a variable which a transition changes, which one reads before assigning it, and which may
reach a result. Attributes are told apart by name alone, and aliases are not followed, so this can
err either way. No result rests on it: a world's state is carried whether or not it is found here.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable

ADDERS = {"append", "appendleft", "extend", "insert", "add", "update", "discard", "remove", "fill", "sort", "reverse"}
TAKERS = {"pop", "popleft", "popitem", "setdefault", "rotate"}
OUTPUT = {"print", "debug", "info", "warning", "warn"}
RESULT = ""  # stands for everything that is not a lasting variable


def own_variables(function: ast.FunctionDef) -> set[str]:
    nodes = list(ast.walk(function))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    names |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self", "cls"}
    names -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    names -= {name for node in function.body if isinstance(node, ast.Nonlocal) for name in node.names}
    defaults = zip(reversed(function.args.args), reversed(function.args.defaults))
    return names - {arg.arg for arg, default in defaults if isinstance(default, (ast.List, ast.Dict, ast.Set))}


class Reader:
    """Goes through a transition in order. A variable is a name, or a dot and the name of an attribute."""

    def __init__(self, tree: ast.Module) -> None:
        self.definitions: dict[str, list[ast.FunctionDef | ast.ClassDef]] = defaultdict(list)
        nodes: list[ast.AST] = [tree]
        for node in nodes:  # no definition lies in an expression, which may be a large table
            nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                self.definitions[node.name].append(node)
        self.running: list[ast.FunctionDef] = []
        self.locals: set[str] = set()
        self.assigned: set[str] = set()  # on every path so far
        self.stale: set[str] = set()  # read before that
        self.changed: dict[str, tuple[int, str]] = {}  # the line, and the text of the variable
        self.sources: dict[str, set[str]] = defaultdict(set)
        self.calls: dict[tuple[ast.AST, frozenset[str]], set[str]] = {}

    def variable(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return "." + node.attr
        return node.id if isinstance(node, ast.Name) and node.id not in self.locals else RESULT

    def change(self, node: ast.expr) -> str:
        while isinstance(node, ast.Subscript):
            node = node.value
        variable = self.variable(node)
        self.changed.setdefault(variable, (node.lineno, ast.unparse(node)))
        return variable

    def call(self, name: str) -> None:
        for definition in self.definitions.get(name, ()):
            self.enter(definition)

    def enter(self, definition: ast.FunctionDef | ast.ClassDef) -> None:
        key = definition, frozenset(self.assigned)
        if key not in self.calls and len(self.calls) < 2000:
            self.calls[key] = set()
            if isinstance(definition, ast.FunctionDef):
                outer, self.locals = self.locals, own_variables(definition)
                for caller in self.running:  # a closure that is made in the transition ends with it
                    if definition in caller.body:
                        self.locals |= own_variables(caller)
                self.running.append(definition)
                self.block(definition.body)
                self.running.pop()
                self.locals = outer
            for member in definition.body if isinstance(definition, ast.ClassDef) else ():
                if isinstance(member, ast.AnnAssign):
                    self.assigned.add("." + ast.unparse(member.target))
                elif isinstance(member, ast.FunctionDef) and member.name == "__init__":
                    self.enter(member)
            self.calls[key] = set(self.assigned)
        self.assigned |= self.calls.get(key, set())

    def read(self, node: ast.AST, into: Iterable[str]) -> None:
        for child in ast.iter_child_nodes(node):
            self.read(child, into)
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if isinstance(node.func, ast.Attribute) and name in TAKERS:
                self.change(node.func.value)
            elif name == "next" and node.args:
                self.change(node.args[0])
            self.call(name)
        elif variable := self.variable(node):
            self.stale |= {variable} - self.assigned
            for target in into:
                self.sources[target].add(variable)

    def block(self, body: Iterable[ast.AST]) -> None:
        for node in body:
            if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
                self.assignment(node)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                self.effect(node.value)
            elif isinstance(node, ast.If):
                self.read(node.test, [RESULT])
                self.branches(node.body, node.orelse)
            elif isinstance(node, ast.expr):
                self.read(node, [RESULT])
            elif isinstance(node, (ast.For, ast.While, ast.ExceptHandler)):
                self.branches(list(ast.iter_child_nodes(node)), [])
            elif not isinstance(node, (ast.FunctionDef, ast.ClassDef)):
                self.block(ast.iter_child_nodes(node))

    def branches(self, *bodies: list[ast.stmt] | list[ast.AST]) -> None:
        before, after = self.assigned, []
        for body in bodies:
            self.assigned = set(before)
            self.block(body)
            if not body or not isinstance(body[-1], ast.Raise):
                after.append(self.assigned)
        self.assigned = set.intersection(*after) if after else before

    def assignment(self, node: ast.Assign | ast.AugAssign | ast.AnnAssign) -> None:
        targets = list(node.targets) if isinstance(node, ast.Assign) else [node.target]
        targets = [item for target in targets for item in getattr(target, "elts", [target])]
        into = [self.change(target) for target in targets]
        if node.value:
            self.read(node.value, into)
        for target, variable in zip(targets, into):
            whole = not isinstance(target, ast.Subscript) or ast.unparse(target.slice) in (":", "...")
            if whole and not isinstance(node, ast.AugAssign):
                self.assigned.add(variable)
            else:
                self.read(target, [variable])

    def effect(self, call: ast.Call) -> None:
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        if name in self.definitions or name not in OUTPUT | ADDERS | {"clear"}:
            self.read(call, [RESULT])
        elif isinstance(call.func, ast.Attribute) and name not in OUTPUT:
            variable = self.change(call.func.value)
            if name == "clear":
                self.assigned.add(variable)
            self.read(call, [variable])


def find(source: str, functions: Iterable[str]) -> tuple[int, str] | None:
    """Return the line and the name of some state that a transition through these functions keeps."""
    try:
        reader = Reader(ast.parse(source))
        for name in functions:
            reader.call(name)
    except RecursionError:
        return None
    live: set[str] = set()
    pending = [RESULT]
    while pending:
        more = reader.sources[pending.pop()] - live
        live |= more
        pending += more
    return min((reader.changed[variable] for variable in live & reader.stale & reader.changed.keys()), default=None)
