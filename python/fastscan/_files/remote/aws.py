"""Reads the AWS settings that obstore ignores: profiles, and a bucket's region."""

from __future__ import annotations

import os
from contextlib import closing
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from fastscan._errors import missing_extra
from fastscan._files.remote.environment import endpoint
from fastscan._files.remote.failures import NO_CREDENTIALS, failure
from fastscan._files.remote.variables import variable
from fastscan._words import quoted

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

_ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
_FILES = {"AWS_CONFIG_FILE": "~/.aws/config", "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials"}
# obstore asks again five minutes before this, and botocore renews ten minutes before the expiry.
_LEASE = timedelta(minutes=8)


def settings(address: Address) -> dict[str, Any]:
    """Return arguments for `S3Store`. Environment variables take precedence over a profile."""
    session, name, profile = _profile(address)
    found: dict[str, Any] = {}
    if "region" in profile and not variable("AWS_REGION", "AWS_DEFAULT_REGION"):
        found["region"] = profile["region"]
    if url := _endpoint(address, session, profile):
        found["endpoint"] = url
    if bundle := _bundle(profile):
        try:
            with open(bundle, "rb") as file:
                found["client_options"] = {"root_certificate": file.read()}
        except OSError:
            reason = f"AWS_CA_BUNDLE or ca_bundle names {quoted(bundle)}, which cannot be read"
            raise failure(address, reason) from None
    if _has_keys(address) or not (name or profile):
        return found
    if not profile:
        raise failure(address, f"there is no AWS profile {quoted(name or '')}")
    from obstore.auth.boto3 import Boto3CredentialProvider

    if session.get_credentials() is None:
        raise failure(address, NO_CREDENTIALS)
    return found | {"credential_provider": Boto3CredentialProvider(session, ttl=_LEASE)}


def _has_keys(address: Address) -> bool:
    return address.anonymous or bool(variable("AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"))


def _profile(address: Address) -> tuple[Any, str | None, dict[str, Any]]:
    """botocore's session, the name of the profile that was chosen, and its settings."""
    name = variable("AWS_DEFAULT_PROFILE", "AWS_PROFILE")  # In botocore's order.
    files = (
        os.path.expanduser(variable(setting) or default) for setting, default in _FILES.items()
    )
    # Importing boto3 takes longer than most scans, so it waits until there is a profile to read.
    if not any(map(os.path.exists, files)) and (_has_keys(address) or not name):
        return None, None, {}
    session = _session(address)
    return session, name, session.full_config["profiles"].get(name or "default", {})


def _endpoint(address: Address, session: Any, profile: dict[str, Any]) -> str | None:
    if url := variable(*_ENDPOINTS):
        return url
    if url := variable("S3_ENDPOINT"):  # TensorFlow's, which may be a bare host.
        scheme = "http" if variable("S3_USE_HTTPS") == "0" else "https"
        return endpoint(address, "S3_ENDPOINT", url if "://" in url else f"{scheme}://{url}")
    services = session.full_config.get("services", {}) if session else {}
    url = (services.get(profile.get("services"), {}).get("s3") or profile).get("endpoint_url")
    return endpoint(address, "the profile's endpoint_url", url) if url else None


def _bundle(profile: dict[str, Any]) -> str | None:
    path = variable("AWS_CA_BUNDLE") or profile.get("ca_bundle")
    return os.path.expanduser(path) if path else None


def _session(address: Address) -> Any:
    try:
        from botocore.exceptions import ConfigParseError
        from botocore.session import Session
    except ImportError:
        raise failure(address, str(missing_extra("an AWS profile", "remote"))) from None
    session = Session()
    try:
        _ = session.full_config
    except ConfigParseError as error:
        raise failure(address, f"{quoted(str(error.kwargs['path']))} is malformed") from None
    return session


def region_of(address: Address) -> str | None:
    """Return the bucket's region, which S3 sends even when it refuses the request."""
    from ssl import create_default_context
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    session, _, profile = _profile(address)
    base = _endpoint(address, session, profile) or "https://s3.amazonaws.com"
    url = f"{base.rstrip('/')}/{address.root}"
    trust = create_default_context(cafile=_bundle(profile))
    try:
        reply = urlopen(Request(url, method="HEAD"), timeout=10, context=trust)
    except HTTPError as refusal:
        reply = refusal
    with closing(reply):
        return reply.headers.get("x-amz-bucket-region") or None


def list_folder(address: Address, folder: str) -> dict[str, list[Any]]:
    """List a folder with botocore, which accepts any key. The result has obstore's form."""
    from botocore import UNSIGNED
    from botocore.config import Config

    session, _, profile = _profile(address)
    client = (session or _session(address)).create_client(
        "s3",
        region_name=variable("AWS_REGION"),
        endpoint_url=_endpoint(address, session, profile),
        config=Config(signature_version=UNSIGNED if address.anonymous else None),
    )
    with closing(client):
        asked = {"Bucket": address.root, "Prefix": folder and f"{folder}/", "Delimiter": "/"}
        whole = client.get_paginator("list_objects_v2").paginate(**asked).build_full_result()
    names = {"path": "Key", "size": "Size", "e_tag": "ETag", "last_modified": "LastModified"}
    return {
        "objects": [
            {own: entry.get(names[own]) for own in names} for entry in whole.get("Contents", ())
        ],
        "common_prefixes": [entry["Prefix"][:-1] for entry in whole.get("CommonPrefixes", ())],
    }
