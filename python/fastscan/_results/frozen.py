"""Immutable results whose attributes mirror the JSON.

Dataclasses would do, but importing and building them takes longer than a `--fast` scan of 2 GB.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from fastscan._words import redacted

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform

else:

    def dataclass_transform(**_):
        return lambda cls: cls


_SCALARS = frozenset({int, float, str, bool, type(None)})
# These fields contain text that fastscan wrote, so secrets in URLs are removed from them. Other
# fields contain the user's data, which is not changed.
_PROSE = frozenset(
    {
        "command",
        "conclusion",
        "description",
        "detail",
        "error",
        "fix",
        "losses",
        "matched",
        "message",
        "notes",
        "reason",
    }
)


def _without_secrets(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_without_secrets, value))
    return redacted(value) if isinstance(value, str) else value


def _refuse(self: object, *_: object, **__: object) -> NoReturn:
    raise AttributeError(f"{type(self).__name__} is frozen")


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    """An immutable object built from keywords. Fields that start with `_` are not in the JSON."""

    _field_names: ClassVar[frozenset[str]] = frozenset()
    _prose_names: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._field_names = cls._field_names.union(cls.__annotations__)
        cls._prose_names = tuple(cls._field_names & _PROSE)

    def __init__(self, **fields: Any) -> None:
        if not self._field_names.issuperset(fields):
            unknown = min(fields.keys() - self._field_names)
            raise TypeError(f"{type(self).__name__} has no field {unknown!r}")
        for name in self._prose_names:
            if name in fields:
                fields[name] = _without_secrets(fields[name])
        self.__dict__.update(fields)

    if not TYPE_CHECKING:
        __setattr__ = __delattr__ = _refuse

    def _replace(self, **fields: Any) -> Self:
        return type(self)(**{**vars(self), **fields})

    def _public(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}

    def to_dict(self) -> dict[str, Any]:
        """Convert this object to plain dictionaries and lists.

        Returns:
            The same data that `--json` prints for it. Tuples and arrays become lists, and numeric
                keys become strings.
        """
        return {
            name: value if type(value) in _SCALARS else _plain(value)
            for name, value in vars(self).items()
            if name[0] != "_"
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._public() == other._public()

    def __hash__(self) -> int:
        return hash(tuple(v for v in self._public().values() if not isinstance(v, dict)))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={_brief(value)}" for name, value in self._public().items())
        return f"{type(self).__name__}({fields})"


class Displayable:
    """Shows itself in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from fastscan._report.notebook import display

        return display(self)


class Document(Frozen, Displayable):
    """The result of one command."""

    schema_version: ClassVar[int] = 1

    def to_dict(self) -> dict[str, Any]:
        """Convert this result to plain dictionaries and lists.

        Returns:
            The document that the command prints with `--json`, including `schema_version`. Tuples
                become lists, and numeric keys become strings.
        """
        return {"schema_version": self.schema_version, **super().to_dict()}


def _plain(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Frozen):
        return value.to_dict()
    if isinstance(value, (tuple, list)):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _brief(value: object) -> str:
    text = repr(value)
    if len(text) > 80 and isinstance(value, (tuple, dict)):
        return f"<{len(value):,} items>"
    return text
