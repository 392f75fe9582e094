"""Checks the types of the public functions' arguments. A name has one type in every function."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from fastscan._errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")


class _WrongTypeError(Exception):
    """Its message says what was expected."""


def typed(function: Callable[P, T]) -> Callable[P, T]:
    """Raise `UsageError` for an argument of the wrong type, and pass the others as plain values."""
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}

    def plain(name: str, value: object) -> object:
        # None means the default, unless the default is True, where None could mean False.
        if value is None and defaults.get(name, True) is not True:
            return defaults[name]
        check = _flag if isinstance(defaults.get(name), bool) else _CHECKS.get(name)
        return _checked(name, value, check) if check else value

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> T:
        args = (*map(plain, positional, args), *args[len(positional) :])
        kwargs = {name: plain(name, value) for name, value in kwargs.items()}
        return function(*args, **kwargs)

    return checked


def _checked(name: str, value: Any, check: Callable[[Any], object]) -> object:
    try:
        return check(_without_numpy(value))
    except _WrongTypeError as expected:
        # The value itself may be huge, or hold a URL's password.
        raise UsageError(f"{name} must be {expected}, not {type(value).__name__}") from None


def _without_numpy(value: Any) -> object:
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _is_a(value: object, *types: type) -> bool:
    return isinstance(value, types) and not isinstance(value, bool)


def _one(expected: str, *types: type) -> Callable[[Any], object]:
    def check(value: object) -> object:
        if not _is_a(value, *types):
            raise _WrongTypeError(expected)
        return value

    return check


def _one_or_many(expected: str, *types: type) -> Callable[[Any], object]:
    def check(value: object) -> object:
        one = _one(expected, *types)
        if isinstance(value, (str, bytes, bytearray, Mapping)) or not isinstance(value, Iterable):
            return one(value)
        return [one(_without_numpy(item)) for item in value]

    return check


def _flag(value: object) -> bool:
    if not isinstance(value, int) or value not in (0, 1):
        raise _WrongTypeError("True or False")
    return bool(value)


def _path(value: Any) -> str:
    _one("a path", str, bytes, os.PathLike)(value)
    if "\0" in (path := os.fsdecode(value)):
        raise UsageError("a path cannot contain a null character")
    return path


def _paths(value: object) -> list[str]:
    paths = _one_or_many("a path or a list of paths", str, bytes, os.PathLike)(value)
    return [_path(path) for path in (paths if isinstance(paths, list) else [paths])]


def _text_mapping(value: object) -> object:
    if not isinstance(value, Mapping) or not all(
        isinstance(text, str) for pair in value.items() for text in pair
    ):
        raise _WrongTypeError("a dict from strings to strings")
    return value


def _schema(value: object) -> object:
    if isinstance(value, Mapping):
        # Every type of pyarrow's has `num_fields`.
        fits = all(
            isinstance(name, str) and (isinstance(kind, str) or hasattr(kind, "num_fields"))
            for name, kind in value.items()
        )
    else:
        fits = hasattr(value, "names") and hasattr(value, "types")
    if not fits:
        raise _WrongTypeError("a dict from column names to types, or a pyarrow.Schema")
    return value


def _executor(value: object) -> object:
    if isinstance(value, type) or not (hasattr(value, "submit") or hasattr(value, "get_executor")):
        raise _WrongTypeError("an Executor or a Dask client")
    return value


def _location(value: object) -> object:
    from fastscan._results.files import Location

    fields = vars(_one("a Location", Location)(value))
    _checked("a location's path", fields.get("path"), _path)
    _checked("a location's record", fields.get("record"), _whole_number)
    if fields.get("offset") is not None:
        _checked("a location's offset", fields["offset"], _whole_number)
    return value


_whole_number = _one("a whole number", int)
_CHECKS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("paths", "eval", "source", "old", "new"), _paths),
    **dict.fromkeys(("config", "hparams", "html", "images", "label_map", "out"), _path),
    **dict.fromkeys(("limit", "num_classes", "sample", "seed", "shards", "threads"), _whole_number),
    **dict.fromkeys(("from_", "layout", "model", "to", "trainer"), _one("a string", str)),
    **dict.fromkeys(("drawn_on", "encoding", "pixels_of"), _one("a string", str)),
    **dict.fromkeys(("drop", "ignore", "keys", "select"), _one_or_many("one or more strings", str)),
    **dict.fromkeys(("key", "rename"), _text_mapping),
    **dict.fromkeys(("only", "without"), _path),
    "boxes_as": lambda value: value if isinstance(value, str) else _text_mapping(value),
    "drop_class": _one_or_many("one or more class names or ids", str, int),
    "examples": _one("a whole number", int, str),
    "executor": _executor,
    "location": _location,
    "port": _whole_number,
    "ram": _one("a number or a string", int, float, str),
    "rows": _one("a string", str),
    "schema": _schema,
    "val_split": _one("a number", int, float),
}
