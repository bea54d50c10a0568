"""Has LibreOffice turn documents and presentations into PDF, if it is installed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from review.production.rendering.office_fields import frozen
from sources import limits
from sources.errors import UnreadableError

MISSING = "LibreOffice is not installed"
STEM = "mailsiftcopy"
"""The name under which LibreOffice gets each file. A page that shows it would show our path."""
SECONDS = limits.DOCUMENT_SECONDS
"""The time that each file may take."""

_PLACES = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",
        "DisableActiveContent": "true",
    },
    # Never fetch what a field, a section or a table links to.
    "Writer/Content/Update": {"Link": "2", "Field": "false", "Chart": "false"},
    "Calc/Content/Update": {"Link": "1"},
    "Common/Filter/PDF/Export": {
        "ExportNotesInMargin": "true",
        "ExportHiddenSlides": "true",
        "ExportFormFields": "false",
        "ExportBookmarks": "false",
        "UseTaggedPDF": "false",
    },
    "Common/Misc": {"UseLocking": "false"},
}
# Ends LibreOffice's own process group when our end of the pipe closes, as it does if we are killed.
_SCRIPT = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null'
_WATCHDOG = () if sys.platform == "win32" else ("/bin/sh", "-c", _SCRIPT, "sh")


def program() -> str | None:
    """MAILSIFT_LIBREOFFICE names one that is not in a usual place."""
    named = os.environ.get("MAILSIFT_LIBREOFFICE")
    return next(filter(None, map(shutil.which, [named] if named else _PLACES)), None)


class Office:
    """One thread's LibreOffice. All that it reads and writes stays in one scratch folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._stopped = False

    def converted(self, files: Sequence[tuple[str, bytes]]) -> list[bytes | UnreadableError]:
        """The PDF of each file, which is given as its suffix and content, or why there is none."""
        if not files:
            return []
        if not (path := program()):
            return [UnreadableError(MISSING)] * len(files)
        work = self._folder / "work"
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            waiting = [work / f"{STEM}{number}{suffix}" for number, (suffix, _) in enumerate(files)]
            for file, (_, content) in zip(waiting, files, strict=True):
                file.write_bytes(frozen(file.suffix, content))
            results: list[bytes | UnreadableError] = []
            while rest := waiting[len(results) :]:
                results += self._run(path, rest)
            return results
        finally:
            shutil.rmtree(work, ignore_errors=True)

    def stop(self) -> None:
        self._stopped = True

    def _run(self, path: str, files: list[Path]) -> list[bytes | UnreadableError]:
        """The results of the first files: of at least one, and of all unless one stopped it."""
        made = [file.with_suffix(".pdf") for file in files]
        if self._finishes(path, files):
            return _results(made)
        if reached := max((at for at, pdf in enumerate(made, 1) if _is_whole(pdf)), default=0):
            return _results(made[:reached])
        if len(files) > 1:
            # It passes over a file that it cannot open, so the first may not be the culprit.
            return self._run(path, files[:1])
        return [UnreadableError(f"LibreOffice crashed on it, or took over {SECONDS} seconds")]

    def _finishes(self, path: str, files: list[Path]) -> bool:
        if self._stopped:
            return False
        work = files[0].parent
        command = [path, f"-env:UserInstallation={self._profile().as_uri()}", "--headless"]
        command += ["--norestore", "--nolockcheck", "--convert-to", "pdf", "--outdir", str(work)]
        process = subprocess.Popen(
            [*_WATCHDOG, *command, *map(str, files)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=work,
            env=os.environ | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(work)),
            start_new_session=True,
        )
        try:
            done, since = 0, time.monotonic()
            while not self._stopped and time.monotonic() - since < SECONDS:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.25) == 0
                if (now := len(list(work.glob("*.pdf")))) > done:
                    done, since = now, time.monotonic()
            return False
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.communicate()

    def _profile(self) -> Path:
        items = "".join(
            f'<item oor:path="/org.openoffice.Office.{path}">'
            f'<prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>'
            for path, settings in _SETTINGS.items()
            for name, value in settings.items()
        )
        (user := self._folder / "profile" / "user").mkdir(parents=True, exist_ok=True)
        (user / "registrymodifications.xcu").write_text(
            f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
        )
        return user.parent


def _results(pdfs: list[Path]) -> list[bytes | UnreadableError]:
    failure = UnreadableError("LibreOffice cannot open it")
    return [pdf.read_bytes() if _is_whole(pdf) else failure for pdf in pdfs]


def _is_whole(pdf: Path) -> bool:
    return pdf.exists() and pdf.read_bytes().rstrip().endswith(b"%%EOF")
