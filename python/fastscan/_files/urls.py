"""Distinguishes URLs from paths, and removes their secrets before they are shown."""

from __future__ import annotations

import re


def without_secrets(path: str) -> str:
    """A URL without its user, password and signed query. Any other path is unchanged."""
    if not is_url(path):
        return path
    return split_query(re.sub(r"(?<=://)[^/]*@", "", path, count=1))[0]


def split_query(path: str) -> tuple[str, str]:
    # In a bucket's glob, `?` is a wildcard. A query has a parameter after it.
    start = r"[?#]" if path.lower().startswith("http") else r"\?[\w-]+="
    query = re.search(start, path) if is_url(path) else None
    return (path[: query.start()], path[query.start() :]) if query else (path, "")


def is_url(path: str) -> bool:
    scheme, separator, _ = path.partition("://")
    return bool(separator) and len(scheme) > 1 and scheme.isalnum()
