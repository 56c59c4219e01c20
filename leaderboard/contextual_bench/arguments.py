"""Turns what is typed on the command line into tasks, entrants and delays."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from contextual_bench.suite import Entrant, Suite, Task, brief
from contextual_bench.suite_file import load_suite
from contextual_envs import delays

# Who plays when no agent is named: one of each family, each on the tasks of its track.
_USUAL = ("auto", "linucb", "lints", "kernel-eta2", "thompson", "auto-good-arm", "multi-tucb")
_CALL = re.compile(r"(.*?)\s*(\(\s*(?:\w+\s*=.*)?\))\s*", re.DOTALL)
_WORDS = {"true": True, "false": False, "null": None}


def task(text: str) -> Task:
    return Task(*_call(text))


def entrants(texts: Sequence[str]) -> list[Entrant]:
    """Classes of one name in different files are named as they were typed."""
    found = {text: Entrant(*_call(text)) for text in texts}
    names = [one.name for one in found.values()]
    return [replace(one, name=t) if names.count(one.name) > 1 else one for t, one in found.items()]


def delay(text: str) -> Any:
    """Rounds, a preset, a law written `lost(p=0.5)`, or the same as JSON."""
    law = _value(_parse(re.sub(r"(?<=[a-z])-(?=[a-z]+\()", "_", text), text))
    delays.parse(law)
    return law


def table_task(options: dict[str, Any]) -> Task | None:
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "data" not in given:
        if given:
            raise ValueError(f"--{next(iter(given))} describes a table: name one with --data.")
        return None
    if "types" in given:
        if wrong := [pair for pair in given["types"] if "=" not in pair]:
            raise ValueError(f"Write --types as COL=TYPE, such as zip=category, not {wrong[0]!r}.")
        given["types"] = dict(pair.rsplit("=", 1) for pair in given["types"])
    return Task("Classification", given, brief(Path(given["data"]).name))


def suite(name: str | None, tasks: list[Task]) -> Suite:
    if not tasks:
        return load_suite(name or "quick")
    if name:
        raise ValueError("Give a suite, or --env and --data, but not both.")
    return Suite(tasks, [Entrant(name, optional=True) for name in _USUAL])


def _call(text: str) -> tuple[str, dict[str, Any]]:
    """A name and its keywords, from `name` or `name(key=value, ...)`."""
    if not (match := _CALL.fullmatch(text)):
        if "(" in text and ".py:" not in text.rpartition("(")[2]:
            raise ValueError(f"Write keywords as name(key=value, ...), not {text!r}.")
        return text, {}
    return match[1], _keywords(_parse(f"call{match[2]}", text))


def _parse(code: str, text: str) -> ast.expr:
    try:
        return ast.parse(code.strip(), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"Cannot read {text!r}: {error.msg}.") from None


def _keywords(call: ast.expr) -> dict[str, Any]:
    if not isinstance(call, ast.Call) or call.args:
        raise ValueError(f"Give each value its keyword in {ast.unparse(call)}.")
    return {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}


def _value(node: ast.expr) -> Any:
    """A Python literal, in which a bare word is text and a call is a dict with that `kind`."""
    if isinstance(node, ast.Call):
        return {"kind": _word(node.func).replace("_", "-")} | _keywords(node)
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {key and _value(key): _value(item) for key, item in pairs}
    try:
        return ast.literal_eval(node)
    except ValueError:
        return _WORDS.get(_word(node), _word(node))


def _word(node: ast.expr) -> str:
    return ast.unparse(node).replace(" ", "")
