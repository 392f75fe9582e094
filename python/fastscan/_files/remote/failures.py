"""Says why a request failed. obstore's own text is never passed on: it quotes URLs and replies."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from fastscan._errors import InputError
from fastscan._words import printable

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

T = TypeVar("T")

MISSING, DENIED, NO_RANGES, EMPTY = "missing", "denied", "no ranges", "empty"
ELSEWHERE, PASSING, FINAL = "elsewhere", "passing", "final"
ODD_HEADER, ODD_KEY, ODD_RANGE = "odd header", "odd key", "odd range"

CHANGED = "it changed while it was read"
CUT_SHORT = "the server's reply was cut short"

NO_CREDENTIALS = "no usable credentials were found; for a public bucket, use --anonymous"
_NO_CREDENTIALS = r"/latest/api/token|computeMetadata|metadata/identity|TokenRequest|[Cc]redential"
_SIGNS = (
    ("redirect without LOCATION", ELSEWHERE, "the bucket is in another region; set AWS_REGION"),
    ("RangeNotSupported|NotPartial", NO_RANGES, "the server does not support range requests"),
    ("MissingContentLength", NO_RANGES, "the server does not send a Content-Length header"),
    (
        "UnexpectedRange|ContentRange",
        ODD_RANGE,
        "the server sent a different byte range than was requested",
    ),
    ("InvalidLastModified", ODD_HEADER, "its Last-Modified header is not an HTTP date"),
    (
        "ToStrError|InvalidMetadata|Invalid(Content|Cache)",
        ODD_HEADER,
        "a header in the reply is not ASCII",
    ),
    (
        "EmptySegment|BadSegment|parse path",
        ODD_KEY,
        "an object's name has an empty path segment, '..' or a control character",
    ),
    ("MissingAccount", FINAL, "no storage account was given; set AZURE_STORAGE_ACCOUNT"),
    ("InvalidAccessKey", FINAL, "the account's key is not Base64"),
    ("TooManyRedirects", FINAL, "the server redirects too many times"),
    ("(?i)certificate", FINAL, "the server's certificate is not trusted"),
    ("ConnectionRefused", PASSING, "the connection was refused"),
    ("dns error|gaierror", PASSING, "the host name was not found"),
    ("TimedOut|timed out", PASSING, "the server stopped answering"),
    ("Incomplete|Connection|Disconnected|BrokenPipe|HttpError", PASSING, "the connection was lost"),
)


class RemoteError(InputError):
    """`kind` tells callers what may still be tried."""

    kind = FINAL


def failure(address: Address, reason: str, kind: str = FINAL) -> RemoteError:
    error = RemoteError(f"cannot read {printable(address.shown)}: {reason}")
    error.kind = kind
    return error


def guarded(address: Address, action: Callable[[], T]) -> T:
    """Runs `action`, and turns whatever it raises into a `RemoteError`."""
    try:
        return action()
    except (InputError, MemoryError):
        raise
    except Exception as error:
        kind, reason = _explain(address, error)
    except BaseException as error:
        # Each Rust extension has a class of its own for a panic, and none can be imported.
        if type(error).__name__ != "PanicException":
            raise
        kind, reason = FINAL, "the configured endpoint, region or keys do not form a valid request"
    # Raised out here, so that no traceback holds the original as its context.
    raise failure(address, reason, kind)


def _explain(address: Address, error: Exception) -> tuple[str, str]:
    text = f"{error}\n{error!r}"
    answer = re.search(r"(?:status code:|^HTTP Error) (\d{3})", text)
    # The signs must not be found in a name, nor in what a server repeats of the request.
    cause = text[: answer.start()] if answer else text
    for name in filter(None, (address.key, "" if address.is_web else address.root)):
        cause = re.sub(rf"\b{re.escape(name)}\b", "", cause)
    if address.scheme == "gs" and (
        kind_of_key := re.search(r"unknown variant `(\w{1,40})`", cause)
    ):
        return FINAL, (
            f"Google credentials of the type {kind_of_key[1]} are not supported; set "
            "GOOGLE_BEARER_TOKEN to the output of `gcloud auth print-access-token`"
        )
    if not address.is_web and not address.anonymous and re.search(_NO_CREDENTIALS, cause):
        return FINAL, NO_CREDENTIALS
    if answer:
        return _status(address, int(answer[1]), text)
    if isinstance(error, FileNotFoundError):
        return MISSING, "it does not exist"
    cause = re.sub(r"\w+://\S+", "", cause)
    for sign, kind, reason in _SIGNS:
        if re.search(sign, cause):
            return kind, reason
    return FINAL, f"the store's settings or its reply cannot be used ({type(error).__name__})"


def _status(address: Address, status: int, text: str) -> tuple[str, str]:
    code = re.search(r"<Code>([A-Za-z]{1,60})</Code>", text)
    reason = f"the server answered {status}" + (f" ({code[1]})" if code else "")
    if status in (401, 403):
        advice = "check the credentials, or use --anonymous for a public bucket"
        if address.is_web or address.anonymous or address.query:
            advice = "it needs credentials, or the signature has expired"
        return DENIED, f"{reason}; {advice}"
    if status in (408, 429) or status >= 500:
        return PASSING, reason
    if address.is_web and 300 < status < 400:
        return ODD_HEADER, reason  # obstore follows no redirect to a name outside ASCII.
    if code and code[1] == "AuthorizationHeaderMalformed":
        return ELSEWHERE, reason
    return {404: MISSING, 416: EMPTY}.get(status, FINAL), reason
