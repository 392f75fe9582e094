"""Makes obstore's clients, and keeps them for their connections and tokens."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Hashable
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from fastscan._errors import missing_extra
from fastscan._files.remote.environment import endpoint, tidied
from fastscan._files.remote.failures import ELSEWHERE, RemoteError, failure, guarded
from fastscan._files.remote.variables import variable

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

T = TypeVar("T")

STALL_SECONDS = 20.0
RETRIES = 7
FIRST_PAUSE_SECONDS = 0.1
_RETRY_FOR = timedelta(seconds=60)
_KEPT = 32

_clients: dict[Hashable, Any] = {}
_making = threading.Lock()
_user: int | None = None


def require_obstore() -> None:
    try:
        import obstore  # noqa: F401
    except ImportError:
        raise missing_extra("reading a URL", "remote") from None


def refuse_after_fork(address: Address) -> None:
    """obstore's threads do not survive `fork`, and a request would wait for them for ever."""
    global _user
    _user = _user or os.getpid()
    if _user != os.getpid():
        raise failure(
            address,
            "this process was forked from one that had already read URLs, which is not "
            "supported; start it with "
            "multiprocessing.get_context('spawn') or 'forkserver'",
        )


def ask(address: Address, request: Callable[[Any, str], T], *, as_stored: bool = False) -> T:
    """Calls `request` with the client for `address`, and with the key as that client knows it.

    `as_stored` asks for an object with `Content-Encoding: gzip` not to be unpacked on the way.
    """
    refuse_after_fork(address)
    require_obstore()
    try:
        return guarded(address, lambda: request(*_client(address, as_stored)))
    except RemoteError as error:
        if error.kind != ELSEWHERE or address.scheme != "s3":
            raise
        from fastscan._files.remote.aws import region_of

        if not (region := guarded(address, lambda: region_of(address))):
            raise
    return guarded(address, lambda: request(*_client(address, as_stored, region)))


def _client(address: Address, as_stored: bool, region: str | None = None) -> tuple[Any, str]:
    base, key = f"{address.scheme}://{address.root}", address.key
    # obstore encodes a key in its own way, which would break a signature or an escaped slash.
    if address.is_web and (address.query or not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", key)):
        base, key = address.url, ""
    name = (address.session, base, address.query, address.authorization, as_stored)
    with _making:
        client = _clients.pop(name, None)
        if region or not client:
            with tidied(address):
                client = _make(address, base, as_stored, region)
        _clients[name] = client
        if len(_clients) > _KEPT:
            del _clients[next(iter(_clients))]
    return client, key


def _make(address: Address, base: str, as_stored: bool, region: str | None) -> Any:
    from obstore import store

    options: dict[str, Any] = {
        # A bucket is reached without TLS only if its endpoint is set to such a URL.
        "allow_http": address.scheme != "https",
        # The default gives a whole reply 30 seconds, however steadily it flows.
        "timeout": timedelta(days=7),
        "read_timeout": timedelta(seconds=STALL_SECONDS),
    }
    if address.authorization:
        options["default_headers"] = {"Authorization": address.authorization}
    if as_stored:
        options["default_headers"] = {"Accept-Encoding": "gzip"}
    pause = timedelta(seconds=FIRST_PAUSE_SECONDS)
    backoff = {"init_backoff": pause, "max_backoff": 100 * pause, "base": 3}
    retry = {"max_retries": RETRIES, "retry_timeout": _RETRY_FOR, "backoff": backoff}
    settings: dict[str, Any] = {"client_options": options, "retry_config": retry}
    if address.is_web:
        return store.HTTPStore(base, **settings)
    if address.query:
        settings |= {"sas_key": address.query, "credential_type": "sas_token"}
    elif address.anonymous:
        settings["skip_signature"] = True
    if address.scheme == "gs":
        return store.GCSStore(address.root, **settings, **_google_settings(address))
    if address.scheme == "az":
        from fastscan._files.remote import azure

        return store.AzureStore(**settings, **azure.settings(address))
    from fastscan._files.remote import aws

    found: dict[str, Any] = aws.settings(address) | ({"region": region} if region else {})
    options |= found.pop("client_options", {})
    return store.S3Store(address.root, **settings, **found)


def _google_settings(address: Address) -> dict[str, Any]:
    # Given a token, obstore does not open credentials that it might refuse. It is never sent.
    found = {"bearer_token": "unused"} if address.anonymous else {}
    if not variable("GOOGLE_BASE_URL") and (host := variable("STORAGE_EMULATOR_HOST")):
        url = host if "://" in host else f"http://{host}"
        found["base_url"] = endpoint(address, "STORAGE_EMULATOR_HOST", url)
    return found
