"""Buckets and web servers as a place to look for inputs."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from fnmatch import fnmatchcase

from fastscan._files.record_names import is_named_as_records
from fastscan._files.remote import clients
from fastscan._files.remote.address import Address
from fastscan._files.remote.background import in_order, interruptibly
from fastscan._files.remote.download import Download
from fastscan._files.remote.failures import DENIED, EMPTY, MISSING, NO_RANGES, RemoteError, failure
from fastscan._files.remote.listing import Listing, is_marked_as_folder, listing
from fastscan._files.remote.objects import RemoteObject
from fastscan._files.shards import MOST_SHARDS, counted_set, shard_named
from fastscan._files.store import Input

_CONTROL = r"[\x00-\x1f\x7f]"
_PROBES_AT_ONCE = 16


class RemoteStore:
    def __init__(self, *, anonymous: bool = False) -> None:
        clients.require_obstore()
        self._anonymous = anonymous
        self._session = os.urandom(8).hex()
        self._listings: dict[str, Listing] = {}
        self._known: dict[str, Input | None] = {}
        self._last_asked = ""
        self._serves_ranges: dict[tuple[str, str], bool] = {}

    def lookup(self, path: str) -> Input | None:
        address = self._address(path)
        if _is_pattern(address) or _is_folder(address):
            return None
        # A caller that asks for a set's first two shards will ask for all of them.
        shard = shard_named(address.key)
        is_second = shard and shard.number == 1 and self._last_asked == shard.set.name(0)
        if shard and is_second and shard.set.total <= MOST_SHARDS and path not in self._known:
            self._look_up_together(path, address, shard.set.names()[1:])
        self._last_asked = address.key
        if path in self._known:
            return self._known.pop(path)
        try:
            found = interruptibly(lambda: _probe(address))
        except RemoteError as error:
            # A user who may only list a folder is denied its bare name, and any missing name.
            if error.kind == DENIED and (self._has_children(address) or self._lacks(address)):
                return None
            raise
        is_empty = found and 0 in (found.size, getattr(found.remote, "length", None))
        if is_empty and not address.is_web and self._is_marker(address):
            return None
        return found

    def _is_marker(self, address: Address) -> bool:
        return self._has_children(address) or interruptibly(lambda: is_marked_as_folder(address))

    def _has_children(self, address: Address) -> bool:
        return any(self._list_if_allowed(address, address.key) or ())

    def _lacks(self, address: Address) -> bool:
        folder, _, name = address.key.rpartition("/")
        listed = self._list_if_allowed(address, folder)
        return listed is not None and name not in listed[0]

    def _list_if_allowed(self, address: Address, folder: str) -> Listing | None:
        """List a folder, or return None on failure. Reading may be allowed where listing is not."""
        if not address.is_web:
            with suppress(RemoteError):
                return self._list(address, folder)
        return None

    def children(self, path: str) -> list[Input] | None:
        address = self._address(path)
        if address.is_web or _is_pattern(address) or counted_set(address.key):
            return None
        objects, folders = self._list(address, address.key.rstrip("/"))
        if not objects and not folders:
            return None
        # A key with a control character cannot be opened, which matters only if it holds records.
        names = (
            entry
            for entry in objects
            if not re.search(_CONTROL, entry) or is_named_as_records(entry)
        )
        return [self._listed(objects[name]) for name in sorted(names) if name[0] != "."]

    def glob(self, pattern: str) -> list[Input]:
        address = self._address(pattern)
        if address.is_web and (_is_pattern(address) or _is_folder(address)):
            raise failure(address, "a web server cannot be listed; name each file, or use name@N")
        if address.is_web or not _has_wildcard(address.key):
            return []
        found = {
            entry.address.key: entry for entry in self._walk(address, "", address.key.split("/"))
        }
        return [self._listed(found[key]) for key in sorted(found)]

    def read(self, found: Input, most: int) -> bytes:
        source: RemoteObject | Download = found.remote  # type: ignore[assignment]

        def fetch() -> bytes:
            if isinstance(source, RemoteObject):
                return b"".join(source.chunks(0, min(most, source.size)))
            data = bytearray()
            with closing(source.open(0, most)) as reader:
                while len(data) < most and (chunk := reader.read(len(data), most - len(data))):
                    data += chunk
            return bytes(data)

        data = interruptibly(fetch)
        # `gsutil cp -z` and its like store text packed, and readers get it unpacked.
        if data.startswith(b"\x1f\x8b\x08"):
            with suppress(zlib.error):
                return zlib.decompressobj(wbits=31).decompress(data, most)
        return data

    def _address(self, url: str) -> Address:
        return Address(url, anonymous=self._anonymous, session=self._session)

    def _look_up_together(self, path: str, address: Address, keys: list[str]) -> None:
        if folder := self._list_if_allowed(address, address.key.rpartition("/")[0]):
            listed = (folder[0].get(key.rpartition("/")[2]) for key in keys)
            found = [self._listed(entry) if entry else None for entry in listed]
        else:
            found = list(in_order(_probe, map(address.at, keys), _PROBES_AT_ONCE))
        before, _, after = path.rpartition(address.key)
        self._known = {before + key + after: entry for key, entry in zip(keys, found, strict=True)}

    def _listed(self, source: RemoteObject) -> Input:
        """A listing does not say whether ranges are served, so one object of a bucket is asked."""
        bucket = (source.address.scheme, source.address.root)
        if source.size and bucket not in self._serves_ranges:
            probed = interruptibly(lambda: _probe(source.address))
            self._serves_ranges[bucket] = not probed or probed.size is not None
        if not source.size or self._serves_ranges[bucket]:
            return _input(source)
        return _streamed(source.address, source)

    def _list(self, address: Address, folder: str) -> Listing:
        name = address.at(folder).url
        if name not in self._listings:
            self._listings[name] = interruptibly(lambda: listing(address, folder))
        return self._listings[name]

    def _walk(self, address: Address, folder: str, parts: list[str]) -> Iterator[RemoteObject]:
        """Lists only the folders that a wildcard needs."""
        part, *rest = parts
        prefix = f"{folder}/" if folder else ""
        if rest and not _has_wildcard(part):
            yield from self._walk(address, prefix + part, rest)
            return
        objects, folders = self._list(address, folder)
        if part == "**":
            yield from self._walk(address, folder, rest or ["*"])
            for name in _matching(folders, "*"):
                yield from self._walk(address, prefix + name, parts)
        elif rest:
            for name in _matching(folders, part):
                yield from self._walk(address, prefix + name, rest)
        else:
            yield from (objects[name] for name in _matching(list(objects), part))


def _probe(address: Address) -> Input | None:
    try:
        return _input(RemoteObject.probe(address))
    except RemoteError as error:
        # Without the right to list, a missing name such as `name@N` is denied.
        if error.kind == MISSING or (error.kind == DENIED and counted_set(address.key)):
            return None
        if error.kind not in (NO_RANGES, EMPTY):
            raise
    return _streamed(address, None if address.is_web else RemoteObject.described(address))


def _streamed(address: Address, in_bucket: RemoteObject | None) -> Input:
    from fastscan._files.remote.download import Download

    return _input(Download(address, in_bucket))


def _input(source: RemoteObject | Download) -> Input:
    address = source.address
    # On the web the query may be what names the file. Hashed, it cannot show in a log.
    identity = address.at(address.key).shown
    if address.is_web and address.query:
        from hashlib import sha256

        identity += f"?{sha256(address.query.encode()).hexdigest()}"
    return Input(path=address.shown, size=source.size, identity=identity, remote=source)


def _matching(names: list[str], pattern: str) -> list[str]:
    """Return the matching names.

    As in a shell, a wildcard skips hidden names. A name that exists is taken literally.
    """
    if pattern in names:
        return [pattern]
    visible = (name for name in names if name[0] != "." or pattern.startswith("."))
    return [name for name in visible if fnmatchcase(name, pattern)]


def _has_wildcard(text: str) -> bool:
    return any(char in text for char in "*?[")


def _is_pattern(address: Address) -> bool:
    """Return whether the name is certainly a glob. Brackets may be part of a real name."""
    return "*" in address.key or "?" in address.key or address.query.startswith("?")


def _is_folder(address: Address) -> bool:
    return address.key[-1:] in ("", "/") and not (address.is_web and address.query)
