"""Drops the branches that a file's settings rule out, such as the one that adds noise when NOISE is 0."""

from __future__ import annotations

import ast
import contextlib
from types import CodeType
from typing import Any


class Settler(ast.NodeTransformer):
    """A setting is a global number, string or None whose name no function, class or attribute ever binds."""

    def __init__(self, tree: ast.Module, variables: dict[str, Any]) -> None:
        scopes = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.Lambda, ast.ClassDef))]
        inner = [node for scope in scopes for node in ast.walk(scope)]
        bound = {node.id for node in inner if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        bound |= {node.arg for node in inner if isinstance(node, ast.arg)}
        bound |= {node.attr for node in inner if isinstance(node, ast.Attribute)}
        scalars = (bool, int, float, str, type(None))
        self.settings = {name: v for name, v in variables.items() if type(v) in scalars and name not in bound}

    def visit(self, node: ast.AST) -> Any:  # noqa: ANN401
        if isinstance(node, (ast.If, ast.IfExp)):
            with contextlib.suppress(Exception):  # the test reads more than settings, or is amiss
                holds = eval(compile(ast.Expression(node.test), "", "eval"), {**self.settings, "__builtins__": {}})
                nothing = [ast.Pass()] if isinstance(node, ast.If) else ast.Constant(None)
                setattr(node, "orelse" if holds else "body", nothing)
        return self.generic_visit(node)


def settle(source: str, variables: dict[str, Any]) -> CodeType:
    """Return the code of a file that has run, without those branches. It is to be read, and not run."""
    tree = ast.parse(source)
    settler = Settler(tree, variables)
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        settler.visit(function)  # the top level may have run under other values
    return compile(ast.fix_missing_locations(tree), "", "exec", dont_inherit=True)
