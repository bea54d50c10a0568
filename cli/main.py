"""The `mailsift` command. Every worker process imports this again, so it imports little."""

import gc
import os
import signal
import sys

from sources.errors import InputError


def main(arguments: list[str] | None = None) -> None:
    # Imports and mail make many objects but few cycles, so the garbage collector can run less.
    gc.set_threshold(20_000)
    from cli.commands import app

    # Like Ctrl-C, a request to stop unwinds the command, which removes its temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, prog_name="mailsift")
    except SystemExit as ending:
        if ending.code == 128 + signal.SIGINT:
            sys.stderr.write("mailsift: Interrupted. No file was left half written.\n")
        raise
    except InputError as error:
        sys.exit(f"mailsift: {error}")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"mailsift: {place}{error.strerror or error}.")
