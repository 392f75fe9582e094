"""Cleans up environment variables for obstore, which panics on values that it cannot send."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fastscan._files.remote.failures import failure
from fastscan._words import printable

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

_PREFIXES = {"s3": ("AWS_",), "gs": ("GOOGLE_", "SERVICE_ACCOUNT"), "az": ("AZURE_",)}
_SENT = r".*_(ACCESS_KEY_ID|SESSION_TOKEN|BEARER_TOKEN|STORAGE_TOKEN|REGION|ACCOUNT_NAME)"
_ENDPOINT = r"AWS_ENDPOINT(_URL(_S3|_STS)?)?|GOOGLE_BASE_URL|AZURE(_STORAGE)?_ENDPOINT"


def endpoint(address: Address, name: str, url: str) -> str:
    """Validate and return `url`, which is the value of the setting `name`."""
    if not re.fullmatch(r"(?ia)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[!-~]*)?", url):
        raise failure(
            address, f"{name} must have the form https://HOST[:PORT] or http://HOST[:PORT]"
        )
    return url


@contextmanager
def tidied(address: Address) -> Iterator[None]:
    """obstore reads the environment as a client is made, and no argument unsets a variable.

    So those that are blank, padded or meant for another program are changed for that moment.
    """
    prefixes = _PREFIXES.get(address.scheme, ())
    given = {name: text for name, text in os.environ.items() if name.startswith(prefixes)}
    meant = {name: _meant(address, name, text) for name, text in given.items()}
    changed = [name for name, text in meant.items() if not text or text != given[name]]
    try:
        for name in changed:
            if meant[name]:
                os.environ[name] = meant[name]
            else:
                del os.environ[name]
        yield
    finally:
        os.environ.update({name: given[name] for name in changed})


def _meant(address: Address, name: str, text: str) -> str:
    text = text.strip()
    if address.anonymous and "SERVICE_ACCOUNT" in name and not os.path.isfile(text):
        return text if name.endswith("_KEY") else ""
    # Deployment scripts keep an account's address here. obstore takes it for the path of a key.
    if name in ("SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT") and not os.path.isfile(text):
        return "" if name == "SERVICE_ACCOUNT" or "@" in text else text
    if text and re.fullmatch(_ENDPOINT, name):
        endpoint(address, name, text)
    if re.fullmatch(_SENT, name) and not re.fullmatch(r"[!-~]*", text):
        raise failure(
            address, f"{printable(name)} contains a space or a character that is not ASCII"
        )
    return text
