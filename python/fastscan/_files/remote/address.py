"""Parses a URL, and keeps its secrets apart from the text that may be shown."""

from __future__ import annotations

import re
from urllib.parse import unquote_to_bytes, urlsplit

from fastscan._errors import InputError
from fastscan._files.urls import without_secrets
from fastscan._words import printable, valid

WEB = ("http", "https")
BUCKETS = ("s3", "gs", "az")
_OF_ONE_OBJECT = r"(?i)(versionid|generation|snapshot)="


class Address:
    """An object or a folder: `key` under `root`, which is a bucket or a server."""

    def __init__(self, url: str, *, anonymous: bool, session: str) -> None:
        scheme, _, rest = url.partition("://")
        self.scheme = scheme.lower()
        self.anonymous = anonymous
        # Clients last for one session, so that the next one sees changed credentials.
        self.session = session
        self.shown = without_secrets(url)
        self.query = self._user = ""
        self.authorization: str | None = None
        if self.scheme not in WEB + BUCKETS:
            known = ", ".join(f"{name}://" for name in BUCKETS + WEB)
            raise InputError(
                f"cannot read {printable(scheme)}:// URLs; the supported schemes are {known}"
            )
        if valid(url) != url or not (self._parse_web(url) if self.is_web else self._parse(rest)):
            # Nobody can say which part of a malformed URL is the secret.
            form = "HOST[:PORT]/PATH" if self.is_web else "BUCKET/KEY, and contain no credentials"
            raise InputError(f"a URL is malformed: it must have the form {self.scheme}://{form}")

    def _parse(self, rest: str) -> bool:
        if signed := re.search(r"\?([\w-]+=.*)", rest, re.DOTALL):
            rest, self.query = rest[: signed.start()], signed[1]
        self.root, _, self.key = rest.partition("/")
        if not re.fullmatch(r"[\w$.-]+", self.root):
            return False
        if self.scheme != "az":
            return not signed
        from fastscan._files.remote.azure_account import names_an_account

        container, _, key = self.key.partition("/")
        if names_an_account(self.root, container):
            self.root, self.key = f"{self.root}/{container}", key
        return True

    def _parse_web(self, url: str) -> bool:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            return False
        user, _, self.root = parts.netloc.rpartition("@")
        self.key, self.query = parts.path[1:], parts.query
        if user:
            from base64 import b64encode

            self._user = f"{user}@"
            pair = unquote_to_bytes(user if ":" in user else f"{user}:")
            self.authorization = f"Basic {b64encode(pair).decode()}"
        return bool(parts.hostname)

    @property
    def is_web(self) -> bool:
        return self.scheme in WEB

    @property
    def url(self) -> str:
        """The URL with its signed query. It must never be shown."""
        return f"{self.scheme}://{self.root}/{self.key}" + (f"?{self.query}" if self.query else "")

    def neighbour(self, key: str) -> str:
        """The URL of another file, with this one's password and signature. Never to be shown."""
        kept = "&".join(
            parameter
            for parameter in self.query.split("&")
            if not re.match(_OF_ONE_OBJECT, parameter)
        )
        return f"{self.scheme}://{self._user}{self.root}/{key}" + (f"?{kept}" if kept else "")

    def at(self, key: str) -> Address:
        """Another object under the same root."""
        other = object.__new__(Address)
        vars(other).update(vars(self), key=key, shown=f"{self.scheme}://{self.root}/{key}")
        return other

    def __repr__(self) -> str:
        return f"<{printable(self.shown)}>"
