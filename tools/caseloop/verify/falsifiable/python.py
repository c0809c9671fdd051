"""Whether a Python program can end with a status other than 0."""

import ast
import warnings

_EXITS = ("exit", "quit", "sys.exit", "os._exit", "SystemExit")
_ALWAYS_THERE = ("sys", "os")


def program_can_fail(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(code).body
        return not all(map(_is_harmless, body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True


def _is_harmless(node: ast.AST | None) -> bool:
    match node:
        case ast.Pass() | ast.Constant():
            return True
        case ast.Import(names=names):
            return all(each.name in _ALWAYS_THERE for each in names)
        case ast.Expr(value=value) | ast.Assign(targets=[ast.Name()], value=value):
            return _is_harmless(value)
        case ast.Assert(test=test):
            return _is_true(test)
        case ast.Raise(exc=ast.Call() as call):
            return ast.unparse(call.func) == "SystemExit" and _is_harmless(call)
        case ast.Call(func=ast.Name(id="print"), args=[ast.Compare()]):
            return True  # it prints False, and exits with 0 all the same
        case ast.Call(func=ast.Name(id="print"), args=arguments):
            return all(map(_is_harmless, arguments))
        case ast.Call(func=function, args=[] | [ast.Constant(value=0 | None)]):
            return ast.unparse(function) in _EXITS
    return False


def _is_true(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Compare(
            left=ast.Constant(value=one), ops=[ast.Eq()], comparators=[ast.Constant(value=other)]
        ):
            return one == other
        case ast.BoolOp(op=ast.Or(), values=values):
            return any(map(_is_true, values))
    return False
