"""`mailsift serve` with small limits, and uploads that hang, crash or fail by their name.

Child processes run this file too, so they get the same reader.
"""

import os
import time
from pathlib import Path

from service import capacity
from sources import reader

if os.environ.get("WORKERS_FAIL") and __name__ != "__main__":
    os._exit(1)

capacity.PATIENCE_SECONDS = 0.5
capacity.CHILD_SECONDS = float(os.environ.get("CHILD_SECONDS", 60))
capacity.MAX_JOBS = 3
capacity.MAX_HELD = 2 * capacity.MIB

read_upload = reader.read_upload


def troubled(name, content, tally, options):
    if name == "wait":
        signal = Path(content.decode())
        signal.touch()
        while signal.exists():
            time.sleep(0.01)
    if name == "crash":
        os._exit(1)
    if name == "fail":
        raise ValueError(content)
    return read_upload("a.eml", b"Subject: bids\n\nbids", tally, options)


reader.read_upload = troubled

if __name__ == "__main__":
    from cli.main import main

    main()
