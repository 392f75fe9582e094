"""Runs the viewer until its background check has finished: `view_until_checked.py PATH`."""

import http.client
import json
import sys
import time
from contextlib import closing
from urllib.parse import urlsplit

import fastscan

POLL_SECONDS = 0.02


def main(path: str) -> None:
    with fastscan.view(path, threads=2) as viewer:
        url = urlsplit(viewer.url)

        def get(route: str) -> dict:
            with closing(http.client.HTTPConnection(url.netloc)) as connection:
                connection.request("GET", f"{url.path}api/{route}")
                return json.load(connection.getresponse())

        records = get("dataset")["records"]
        get("items?count=48")
        get("counts")
        while (state := get("findings")["state"]) == "running":
            time.sleep(POLL_SECONDS)
        assert state == "done"
        get("counts")
    print(json.dumps({"answer": records}))


if __name__ == "__main__":
    main(sys.argv[1])
