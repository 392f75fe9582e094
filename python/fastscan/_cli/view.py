"""`fastscan view`."""

from __future__ import annotations

import argparse
import json
import threading

from fastscan._cli import shared
from fastscan._commands import view

USAGE = "PATH ..."
DESCRIPTION = (
    "Browse the images and boxes of a dataset in a web page that is served from this machine. The "
    "files must be local and uncompressed. Press Ctrl-C to stop."
)
EXAMPLE_COMMANDS = (
    "fastscan view train.record val.record",
    "fastscan view train.record --port 8000 --no-browser",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--port",
        type=int,
        default=0,
        metavar="N",
        help="the port to listen on at 127.0.0.1 (default: 0, which picks a free port)",
    )
    add(
        "--no-browser",
        action="store_true",
        help="print the address of the page, but do not open a browser",
    )
    shared.add_selection(parser.add_argument_group("which records"))
    shared.add_paths(parser)


def run(options: argparse.Namespace) -> bool:
    request = view.ViewOptions(
        paths=options.paths,
        port=options.port,
        only=options.only,
        without=options.without,
        label_map=options.label_map,
        layout=options.layout,
        key=dict(options.key),
    )
    scanner = shared.scanner_for(options, ["uvicorn", "starlette.applications", "PIL.Image"])
    with view.start(scanner, request) as viewer:
        # This is always one line, because a calling program cannot wait for the output to end.
        document = {"schema_version": 1, "url": viewer.url}
        print(json.dumps(document) if options.json else viewer.url, flush=True)
        shared.tell("The viewer is running. Press Ctrl-C to stop it.")
        if not options.no_browser:
            import webbrowser

            # Some browsers return only when their window is closed.
            threading.Thread(target=webbrowser.open, args=(viewer.url,), daemon=True).start()
        viewer._wait()
    return True
