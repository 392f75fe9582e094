"""Lists a folder of a bucket."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastscan._files.remote import clients
from fastscan._files.remote.failures import ODD_KEY, RemoteError, guarded
from fastscan._files.remote.objects import RemoteObject

if TYPE_CHECKING:
    from fastscan._files.remote.address import Address

Listing = tuple[dict[str, RemoteObject], list[str]]


def listing(address: Address, folder: str) -> Listing:
    """List a folder. obstore fails on a single unusual key, so S3 falls back to botocore."""
    try:
        reply = clients.ask(address, lambda client, _: client.list_with_delimiter(folder or None))
    except RemoteError as error:
        if error.kind != ODD_KEY or address.scheme != "s3":
            raise
        from fastscan._files.remote import aws

        reply = guarded(address, lambda: aws.list_folder(address, folder))
    skip = len(folder) + 1 if folder else 0
    folders = [path[skip:] for path in reply["common_prefixes"] if path[skip:]]
    # An empty object marks a folder: consoles put it inside, Azure and Hadoop beside it.
    markers = {"", *folders}
    objects = {
        name: RemoteObject.listed(address.at(meta["path"]), meta)
        for meta in reply["objects"]
        if (name := meta["path"][skip:])
        and (meta["size"] or not (name in markers or name.endswith("_$folder$")))
    }
    return objects, folders


def is_marked_as_folder(address: Address) -> bool:
    """Return whether the object's attributes mark it as a folder."""
    reply = clients.ask(address, lambda client, key: client.get(key, options={"head": True}))
    stated = {name.lower(): text for name, text in reply.attributes.items()}
    return stated.get("hdi_isfolder") == "true" or "directory" in stated.get("content-type", "")
