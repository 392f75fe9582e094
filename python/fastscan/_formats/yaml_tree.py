"""Reads YAML into nodes that keep their line numbers.

Nothing is ever constructed from a tag but plain scalars. An alias shares its anchor's node and is
never expanded, so callers must not walk the whole tree.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from fastscan._formats.problems import ProblemLog, Unreadable, shown
from fastscan._formats.text import BOM
from fastscan._words import redacted

MAX_DEPTH = 64
MAX_NODES = 200_000

_TAG = "tag:yaml.org,2002:"
# No number is longer, and PyYAML converts some long ones in quadratic time.
_MAX_TYPED_LENGTH = 100
_CURLY = re.compile("[\u2018\u2019](.*)[\u2018\u2019]|[\u201c\u201d\u201e](.*)[\u201c\u201d]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HARD_SPACE = re.compile("(?:^ *|:|^ *-)\u00a0", re.MULTILINE)
# An alias of a long text counts as one value for each so many characters.
_CHARACTERS_PER_NODE = 64


class _MergeKey(str):
    """An unquoted `<<`."""


class Node:
    """A scalar, a list or tuple of nodes, or a dict of them. A dict's value has its key's line."""

    __slots__ = ("line", "value", "written")

    def __init__(self, value: Any, line: int | None, written: str | None = None) -> None:
        """`written` is a scalar's text, which YAML may read as another type: `no`, or `007`."""
        self.value = value
        self.line = line
        self.written = written

    @property
    def text(self) -> str | None:
        """A scalar as its author wrote it, or None for anything else."""
        if isinstance(self.value, str):
            return self.value
        is_number = isinstance(self.value, int | float)
        return self.written or (str(self.value) if is_number else None)

    def describe(self) -> str:
        if isinstance(self.value, dict):
            return "a mapping"
        if isinstance(self.value, list | tuple):
            return "a list"
        return "empty" if self.value is None else shown(self.value)


def parse_yaml(text: str, problems: ProblemLog) -> Node:
    """Return the document's root. Raises Unreadable if the meaning is not clear."""
    import yaml

    text = text.removeprefix(BOM)
    if hard := _HARD_SPACE.search(text):
        line = text.count("\n", 0, hard.start()) + 1
        if "#" not in text[text.rfind("\n", 0, hard.end()) + 1 : hard.end()]:
            cause = "there is a non-breaking space (U+00A0), which YAML treats as a letter"
            problems.add(line, cause, "use ordinary spaces")
            text = text.replace("\u00a0", " ")
    try:
        if "\t" in text:
            # A trial run, so that problems above a bad tab are not counted again once it is mended.
            with suppress(Unreadable):
                _Builder(yaml.SafeLoader(text), ProblemLog(problems.path)).document()
        return _Builder(yaml.SafeLoader(text), problems).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, complaint = (mark.line + 1 if mark else 1), (error.problem or "")[:200]
        seen = f"{type(error).__module__}.{type(error).__name__}: {complaint}"
        if "'\\t'" not in complaint or "\t" not in text:
            fix = "check the indentation, quotes and brackets here and just above"
            raise problems.refuse(
                line, f"this is not valid YAML: {complaint}", fix, error=seen
            ) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        cause = "there is a control character, which YAML does not allow"
        raise problems.refuse(
            line, cause, "delete the character", error="yaml.reader.ReaderError"
        ) from None
    except (ValueError, OverflowError) as error:
        # The scanner lets these escape, for an escape beyond Unicode for instance.
        cause = f"this is not valid YAML: {redacted(str(error))[:200]}"
        raise problems.refuse(
            None, cause, "put text that contains backslashes in single quotes"
        ) from None
    cause, fix = "there is a tab, which YAML does not allow here", "use spaces instead of tabs"
    if re.search(r"^ *\t+ *[^\s#]", text, re.MULTILINE) and re.search(r"^ +\w", text, re.MULTILINE):
        # With both kinds of indentation, the nesting depends on the editor's tab width.
        raise problems.refuse(line, cause, fix, error=seen)
    problems.add(line, cause, fix, error=seen)
    return parse_yaml(text.replace("\t", "  "), problems)


class _Builder:
    """Builds nodes from PyYAML's events, because its own composer has no limits."""

    def __init__(self, loader: Any, problems: ProblemLog) -> None:
        import yaml

        self._yaml = yaml
        self._loader = loader
        self._problems = problems
        self._anchors: dict[str, Node] = {}
        self._nodes = 0

    def document(self) -> Node:
        self._loader.get_event()
        if not self._skip(self._yaml.DocumentStartEvent):
            return Node(None, 1)
        root = self._node(0)
        self._loader.get_event()
        if not self._loader.check_event(self._yaml.StreamEndEvent):
            raise self._problems.refuse(
                self._loader.get_event().start_mark.line + 1,
                "a second YAML document starts here",
                "remove the '---' line",
                error="yaml.composer.ComposerError: expected a single document in the stream",
            )
        return root

    def _skip(self, kind: type) -> bool:
        return bool(self._loader.check_event(kind) and self._loader.get_event())

    def _spend(self, nodes: int, line: int | None) -> None:
        self._nodes += nodes
        if self._nodes > MAX_NODES:
            cause = (
                f"the file has more than {MAX_NODES:,} values, which is the limit for a YAML file"
            )
            raise self._problems.refuse(line, cause, "check that this is the file you meant", None)

    def _node(self, depth: int) -> Node:
        event = self._loader.get_event()
        line = event.start_mark.line + 1
        self._spend(1, line)
        if depth > MAX_DEPTH:
            cause = (
                f"values are nested more than {MAX_DEPTH} deep, which is the limit for a config "
                "or label map"
            )
            raise self._problems.refuse(line, cause, "look for missing closing brackets", None)
        if isinstance(event, self._yaml.AliasEvent):
            if event.anchor not in self._anchors:
                cause = (
                    f"the alias {shown(event.anchor)} does not refer to an anchor that is fully "
                    "defined above it"
                )
                raise self._problems.refuse(line, cause, "quote a value that starts with '*'")
            node = self._anchors[event.anchor]
            if isinstance(node.value, str):
                self._spend(len(node.value) // _CHARACTERS_PER_NODE, line)
            return node
        if isinstance(event, self._yaml.ScalarEvent):
            node = Node(self._scalar(event, line), line, event.value)
        elif isinstance(event, self._yaml.SequenceStartEvent):
            items = []
            while not self._skip(self._yaml.SequenceEndEvent):
                items.append(self._node(depth + 1))
            node = Node(tuple(items) if event.tag == f"{_TAG}python/tuple" else items, line)
        else:
            node = Node(self._mapping(depth + 1), line)
        if event.tag and event.tag != "!" and not _is_loadable(event.tag):
            cause = f"the tag {shown(event.tag)} is not supported by the trainers"
            error = "yaml.constructor.ConstructorError: could not determine a constructor"
            self._problems.add(line, cause, "write a plain value without the tag", error=error)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any, line: int) -> object:
        text, tag = event.value, event.tag
        if _SURROGATE.search(text):
            cause = (
                f"{shown(text)} has an escape for a Unicode surrogate, which is only half of a "
                "character"
            )
            self._problems.add(
                line, cause, "write the character directly instead of the escape", None
            )
            text = text.encode(errors="backslashreplace").decode()
        if event.style is None and (curly := _CURLY.fullmatch(text)):
            cause = f"{shown(text)} has curly quotes, which YAML keeps as part of the text"
            self._problems.add(
                line, cause, "replace the curly quotes with straight quotes", "silent"
            )
            return curly[1] or curly[2] or ""
        if len(text) > _MAX_TYPED_LENGTH:
            return text
        if tag in (None, "!"):
            tag = self._loader.resolve(self._yaml.ScalarNode, text, event.implicit)
        kind = tag.removeprefix(_TAG)
        if kind == "merge":
            return _MergeKey(text)
        if kind not in ("null", "bool", "int", "float"):
            return text
        try:
            return getattr(self._loader, f"construct_yaml_{kind}")(self._yaml.ScalarNode(tag, text))
        except (ValueError, LookupError):
            cause = f"{shown(text)} is not a valid {kind}"
            raise self._problems.refuse(
                line, cause, "correct the value, or put it in quotes"
            ) from None

    def _mapping(self, depth: int) -> dict[object, Node]:
        own: dict[object, Node] = {}
        merged: dict[object, Node] = {}
        while not self._skip(self._yaml.MappingEndEvent):
            key, value = self._node(depth), self._node(depth)
            if isinstance(key.value, _MergeKey):
                merged.update(self._merged(value))
                continue
            if isinstance(key.value, dict | list | tuple):
                cause = f"{key.describe()} is used as a key"
                error = "yaml.constructor.ConstructorError: found unhashable key"
                raise self._problems.refuse(
                    key.line,
                    cause,
                    "replace it with a real value, or put it in quotes",
                    error=error,
                )
            if earlier := own.get(key.value):
                # Overriding a single setting lower down is a habit; losing a block or class is not.
                lost = isinstance(earlier.value, dict) or isinstance(key.value, int)
                cause = (
                    f"the key {key.describe()} is repeated, and overrides the value on line "
                    f"{earlier.line}"
                )
                self._problems.add(
                    key.line, cause, "write each key only once", "silent" if lost else None
                )
            own[key.value] = Node(value.value, key.line, value.written)
        return merged | own

    def _merged(self, value: Node) -> dict[object, Node]:
        merged: dict[object, Node] = {}
        for source in reversed(value.value if isinstance(value.value, list) else [value]):
            if not isinstance(source.value, dict):
                cause = "'<<' is not followed by a mapping"
                raise self._problems.refuse(
                    value.line, cause, "follow '<<' with an alias of a mapping"
                )
            self._spend(len(source.value) + 1, value.line)
            merged.update(source.value)
        return merged


def _is_loadable(tag: str) -> bool:
    return tag.startswith(_TAG) and not tag.startswith(f"{_TAG}python/object")
