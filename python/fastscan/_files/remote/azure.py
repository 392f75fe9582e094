"""Reads the settings of the Azure tools and TensorFlow I/O. obstore's own take precedence."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fastscan._files.remote.azure_account import (
    CONNECTION_STRING,
    HOST_SUFFIX,
    account_in,
    configured_account,
    connection_fields,
)
from fastscan._files.remote.environment import endpoint
from fastscan._files.remote.failures import failure
from fastscan._files.remote.variables import variable

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

_OWN_SECRETS = ("ACCOUNT_KEY", "ACCESS_KEY", "MASTER_KEY", "SAS_KEY", "SAS_TOKEN", "TOKEN")


def settings(address: Address) -> dict[str, Any]:
    """Arguments for `AzureStore`."""
    in_url, _, container = address.root.rpartition("/")
    account = in_url.removesuffix(HOST_SUFFIX) or configured_account()
    if not account and variable(CONNECTION_STRING):
        raise failure(address, f"{CONNECTION_STRING} does not contain an account name")
    # Another account's key and endpoint are of no use.
    connection = connection_fields()
    fields = connection if account_in(connection) == account else {}
    found: dict[str, Any] = {"container_name": container, "account_name": account}
    if not variable("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"):
        found |= _place(address, account, fields)
    has_secret = variable(*(f"AZURE_STORAGE_{name}" for name in _OWN_SECRETS))
    if not (address.anonymous or address.query or has_secret):
        if sas := fields.get("sharedaccesssignature"):
            found["sas_key"] = sas
        else:
            key = variable("AZURE_STORAGE_KEY", "TF_AZURE_STORAGE_KEY")
            found["account_key"] = fields.get("accountkey") or key
    return {name: value for name, value in found.items() if value}


def _place(address: Address, account: str | None, fields: dict[str, str]) -> dict[str, Any]:
    if "usedevelopmentstorage" in fields or variable("TF_AZURE_USE_DEV_STORAGE"):
        return {"use_emulator": True}
    url = fields.get("blobendpoint")
    if not url and (suffix := fields.get("endpointsuffix")):
        url = f"{fields.get('defaultendpointsprotocol', 'https')}://{account}.blob.{suffix}"
    if not url and variable("TF_AZURE_STORAGE_BLOB_ENDPOINT"):
        raise failure(
            address, "TF_AZURE_STORAGE_BLOB_ENDPOINT is not supported; set AZURE_STORAGE_ENDPOINT"
        )
    return {"endpoint": url and endpoint(address, f"the endpoint in {CONNECTION_STRING}", url)}
