"""Typed reading of one YAML mapping, for trainers that apply it over Python defaults."""

from __future__ import annotations

import math
from collections.abc import Iterable

from fastscan._formats.problems import TYPO, ProblemLog, shown
from fastscan._formats.setting import Setting, T
from fastscan._formats.yaml_tree import Node
from fastscan._results.frozen import Frozen

_FALSE_WORDS = ("false", "no", "off", "0")


class Section(Frozen):
    """A mapping and its dotted name. Each getter takes its key from the name of the default."""

    name: str
    nodes: dict[object, Node]
    problems: ProblemLog

    def child(self, key: str) -> Section:
        node = self.nodes.get(key)
        if node and isinstance(node.value, dict):
            return Section(name=self.name_of(key), nodes=node.value, problems=self.problems)
        if node and node.value is not None:
            self.reject(key, "a block of indented `key: value` lines")
        return Section(name=self.name_of(key), nodes={}, problems=self.problems)

    def name_of(self, key: str) -> str:
        return f"{self.name}.{key}" if self.name else key

    def node(self, default: Setting[T]) -> Node | None:
        return self.nodes.get(_key(default))

    def given(self, default: Setting[T], value: T) -> Setting[T]:
        return default.given(value, self.problems.path, self.nodes[_key(default)].line)

    def reject(self, key: str, wanted: str, error: str = "") -> None:
        node, name = self.nodes[key], self.name_of(key)
        cause = f"{name} is {node.describe()}, which is not {wanted}"
        self.problems.add(node.line, cause, f"set {name} to {wanted}", error=error)

    def integer(self, default: Setting[int], least: int = 1) -> Setting[int]:
        if (node := self.node(default)) is None:
            return default
        if type(node.value) is int and least <= node.value < 2**63:
            return self.given(default, node.value)
        unquoted = ", without quotes" if isinstance(node.value, str) else ""
        self.reject(_key(default), f"an integer of at least {least}{unquoted}")
        if isinstance(node.value, str) and node.value.isdecimal() and len(node.value) < 19:
            return self.given(default, int(node.value))
        return default

    def number(self, default: Setting[float]) -> Setting[float]:
        if (node := self.node(default)) is None:
            return default
        if type(node.value) in (int, float) and math.isfinite(node.value):
            return self.given(default, float(node.value))
        self.reject(_key(default), "a number such as 0.5")
        return default

    def switch(self, default: Setting[bool]) -> Setting[bool]:
        """The trainers only test such a value for truth, so any text turns it on."""
        if (node := self.node(default)) is None:
            return default
        if isinstance(node.value, str) and node.value.strip().lower() in _FALSE_WORDS:
            cause = f"{default.name} is the text {node.describe()}, which counts as true"
            self.problems.add(node.line, cause, "write false, with no quotes or spaces", "silent")
        return self.given(default, bool(node.value))

    def choice(self, default: Setting[bool], off: str, on: str, error: str) -> Setting[bool]:
        if (node := self.node(default)) is None:
            return default
        if node.value in (off, on):
            return self.given(default, node.value == on)
        self.reject(_key(default), f"{off} or {on}", error)
        return default

    def report_unknown(self, key: object, near: str | None, error: str) -> None:
        fix = f"write {near}, if that is what you meant" if near else "remove the setting"
        cause = f"{self.name or 'the trainer'} has no setting {shown(key)}"
        self.problems.add(self.nodes[key].line, cause, fix, error=error, kind=cause)

    def misspelt(self, known: Iterable[str]) -> list[tuple[str, str]]:
        """Return each key that is probably a typo, paired with the known key that it resembles."""
        names = set(known)
        return [
            (key, near)
            for key in self.nodes
            if isinstance(key, str) and key not in names
            if (near := self.problems.hint(key, names, TYPO))
        ]


def _key(setting: Setting[T]) -> str:
    return setting.name.rpartition(".")[2]
