"""A small scan, and a stand-in for Tesseract that finds "zebrafish" on every page."""

from tests.support.scanner import printed

# Each run waits a while for a second one, and notes whether it came.
STAND_IN = r"""#!/bin/sh
[ "$1" = --list-langs ] && printf 'Languages:\ndeu\neng\n' && exit
cat >/dev/null
echo "$4 $OMP_THREAD_LIMIT" >>"$0.runs"
for _ in $(seq ${PATIENCE:-0}); do [ $(wc -l <"$0.runs") -ge 2 ] && break; sleep 0.1; done
wc -l <"$0.runs" >>"$0.seen"
printf '5\t1\t1\t1\t1\t1\t0\t0\t9\t9\t95\tzebrafish\n'
"""


def use_stand_in(monkeypatch, folder):
    """Gives a function from `runs` or `seen` to the lines of that log."""
    program = folder / "tesseract"
    program.write_text(STAND_IN)
    program.chmod(0o755)
    monkeypatch.setenv("MAILSIFT_TESSERACT", str(program))
    return lambda log: (folder / f"tesseract.{log}").read_text().splitlines()


def note(words):
    return printed(words, (500, 100), 24)
