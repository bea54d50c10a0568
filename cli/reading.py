"""What the commands that read mail share: their options, the progress bar, the closing counts."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sources.options import ReadOptions

if TYPE_CHECKING:
    from sources.tally import Tally

Sources = Annotated[
    list[Path],
    typer.Argument(
        metavar="SRC...", help="Tables, mail files, mailboxes, load files, archives or folders."
    ),
]

_FOR_SOURCES = {
    "text_column": ("NAME", "The column with the text, if not email, text or body."),
    "label_column": ("NAME", "The column with the labels, if not responsive."),
    "id_column": ("NAME", "The column with the ids, if not id."),
    "columns": ("A,B,...", "Name the columns of a table that has no header row."),
    "encoding": ("NAME", "The encoding of tables, if not UTF-8, UTF-16 or Windows-1252."),
    "custodian": ("NAME", "Whose mail this is, if not the mailbox's or top folder's name."),
}
NoOcr = Annotated[
    bool,
    typer.Option("--no-ocr", envvar="MAILSIFT_NO_OCR", help="Leave scans and pictures unread."),
]
Languages = Annotated[
    str | None,
    typer.Option(
        "--ocr-languages",
        metavar="CODES",
        envvar="MAILSIFT_OCR_LANGUAGES",
        help="The languages of the scans, as in eng+deu, if not English.",
    ),
]
Passwords = Annotated[
    Path | None,
    typer.Option(
        "--passwords", metavar="FILE", help="Passwords to try on locked attachments, one a line."
    ),
]
_FOR_ATTACHMENTS = {
    "no_ocr": (NoOcr, False),
    "ocr_languages": (Languages, None),
    "passwords": (Passwords, None),
}
_CUSTODIANS_SHOWN = 20
_FILES_SHOWN = 3


def attachment_options(
    no_ocr: bool, ocr_languages: str | None, passwords: Path | None = None
) -> ReadOptions:
    """What these three options ask for, checked before any mail is read."""
    options = ReadOptions(ocr=not no_ocr)
    if ocr_languages and not no_ocr:
        from sources.ocr.tesseract import checked_languages

        options = replace(options, ocr_languages=checked_languages(ocr_languages))
    if passwords:
        from sources.files.passwords import MOST_BYTES, parse_passwords

        with passwords.open("rb") as file:
            options = replace(options, passwords=parse_passwords(file.read(MOST_BYTES + 1)))
    return options


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reader's options in place of a command's `options: ReadOptions` parameter."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _FOR_SOURCES}
        given["columns"] = tuple(given["columns"].split(",")) if given["columns"] else None
        options = attachment_options(**{name: arguments.pop(name) for name in _FOR_ATTACHMENTS})
        command(options=replace(options, **given), **arguments)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "options"] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(metavar=metavar, help=text)],
        )
        for name, (metavar, text) in _FOR_SOURCES.items()
    ]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in _FOR_ATTACHMENTS.items()
    ]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@contextmanager
def reading(paths: Sequence[Path], bar: bool = True) -> Iterator["Tally"]:
    """Yield a tally for the reader to fill. A terminal shows it grow, and the counts end it."""
    from sources.tally import Tally

    tally = Tally()
    with _progress(paths, tally) if bar and sys.stderr.isatty() else nullcontext():
        yield tally
    typer.echo("\n".join(_counts(tally)), err=True)


def _progress(paths: Sequence[Path], tally: "Tally") -> AbstractContextManager[None]:
    from sources.collection.folders import total_size

    total = total_size(paths)
    return reading_bars(lambda: (f"{tally.emails:,} emails", tally.bytes_read, total))


@contextmanager
def reading_bars(so_far: Callable[[], tuple[str, int, int]]) -> Iterator[None]:
    """One bar for what `so_far` says, as a label, a part and a whole, and one for any OCR."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress import Progress

    from sources.ocr import pool

    console = Console(stderr=True)
    progress, ocr = Progress(console=console), pool.own()
    mail, scans = progress.add_task("", total=None), progress.add_task("")

    def draw() -> Progress:
        pages = f"OCR: {ocr.finished:,} of {ocr.queued:,} pages", ocr.finished, ocr.queued
        for task, (label, part, whole) in ((mail, so_far()), (scans, pages)):
            progress.update(task, description=label, completed=part, total=whole or None)
        progress.update(scans, visible=ocr.queued > 0)
        return progress

    with Live(
        get_renderable=draw,
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ):
        yield


def _counts(tally: "Tally") -> Iterator[str]:
    custodians = [f"{name or '(none)'} {count:,}" for name, count in tally.custodians.items()]
    if any(tally.custodians):
        names = _some(custodians, len(custodians), _CUSTODIANS_SHOWN)
        yield f"Emails by custodian: {names}"
    if tally.not_mail:
        names = _some(tally.not_mail_names, tally.not_mail, _FILES_SHOWN)
        yield f"Not mail, and left out (`mailsift read --not-mail` lists them): {names}"
    if tally.unlisted:
        names = _some(tally.unlisted_reasons, tally.unlisted, _FILES_SHOWN)
        yield f"Emails may be missing, since these could not be listed whole: {names}"
    yield from about_scans(tally.scanned)
    if repeated := tally.repeated_ids():
        yield (
            f"Ids repeat in the tables, {repeated:,} in all. Each row still has its own record: "
            "tell them apart by their order, or name another column with --id-column."
        )
    yield (
        f"{tally.emails + tally.not_mail:,} found: {tally.ok:,} read, {tally.partial:,} partial, "
        f"{tally.unreadable:,} unreadable, {tally.not_mail:,} not mail."
    )


def about_scans(emails: int) -> Iterator[str]:
    from sources.ocr import tesseract

    if emails and not tesseract.program():
        yield (
            f"Emails with scans or pictures that were not read: {emails:,}. To read them, "
            f"install Tesseract with `{tesseract.install_command()}`."
        )


def printable(name: str) -> str:
    """A name that came with the mail, made unable to steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


def _some(names: Sequence[str], total: int, most: int) -> str:
    shown = ", ".join(map(printable, names[:most]))
    return f"{shown} and {total - most:,} more" if total > most else shown
