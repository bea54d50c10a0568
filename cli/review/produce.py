"""`mailsift review produce`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.progress import progress_bar
from cli.review import output
from cli.review.arguments import Counsel, MatterPath, Waiver, user
from cli.review.counsel import producing_with
from review.production.volumes.formats import Format
from sources.errors import InputError

if TYPE_CHECKING:
    from review.production.volumes.preview import Preview, Tally
    from review.production.volumes.protocol import Protocol


def produce(
    path: MatterPath,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder in which VOL001, VOL002, ... go.")
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="ABC", help="What each Bates number starts with.")
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="PDF, unless the matter remembers another."),
    ] = None,
    protocol: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A TOML file of the prefix, padding, format and field names."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    again: Annotated[
        str | None, typer.Option(metavar="VOLUME", help="Write an earlier volume again.")
    ] = None,
    counsel: Counsel = None,
    waive_privilege: Waiver = False,
) -> None:
    """Write the next volume, with Bates numbers.

    It first shows what will go. A volume holds the responsive mail that no earlier volume held,
    less what is privileged or awaits a decision. If produced mail has since been found privileged
    or been redacted, its replacement pages go in DIR/CLAWBACK001. The matter remembers the prefix,
    format and protocol.
    """
    from review.production.volumes import notes, producing
    from review.production.volumes import protocol as protocols
    from review.reporting import progress, recall_wording
    from review.storage.matter import open_matter

    if again and (prefix or format or protocol or dry_run):
        raise InputError("--again writes a volume as it was, so it takes only --out.")
    if out is None and not dry_run:
        raise InputError("Name a folder with --out, or only preview with --dry-run.")
    given = _protocol(protocol) if protocol else None
    with (
        open_matter(path) as matter,
        producing_with(matter, counsel),
        producing.alone(matter, _wait),
        progress_bar("Rendering") as bar,
    ):
        if again and out:
            tally, changed = producing.again(matter, user(), again, out, bar)
            output.say(f"Wrote {out / tally.name} again.", notes.differing(changed), err=True)
            return
        earlier = protocols.of(matter)
        chosen = (given or earlier).after(earlier).changed(prefix=prefix, format=format)
        if chosen.prefix is None:
            raise InputError("Give the prefix of the Bates numbers, as in --prefix ABC.")
        out = None if dry_run else out
        run = producing.Run(user(), chosen, out, waive_privilege, progress=bar, previewed=_say)
        preview = producing.produce(matter, run)
        found = progress.status(matter)
    output.say(*output.missing_mail(found), recall_wording.claim(found).headline, err=True)
    if out is None or preview.is_empty:
        output.say("Nothing was written.", err=True)
        return
    for each in preview.volume, preview.clawback:
        if each.documents:
            output.say(f"Wrote {out / each.name}, and checked it by reading it back.", err=True)


def _protocol(path: Path) -> "Protocol":
    from review.production.volumes import protocol

    try:
        with path.open("rb") as file:
            return protocol.parsed(file.read(protocol.LONGEST_FILE + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _wait() -> None:
    output.say("Waiting for another volume of this matter to be finished.", err=True)


def _say(preview: "Preview") -> None:
    output.say(*"\n".join(_lines(preview)).split("\n"))


def _lines(preview: "Preview") -> Iterator[str]:
    from review.production.wording import some

    if (volume := preview.volume).documents:
        yield f"{volume.name} ({preview.format}): {volume.begins} to {volume.ends}"
        yield from _counts(volume)
    else:
        yield "There is nothing new to produce."
    if preview.replacements:
        yield f"\n{preview.clawback.name} replaces these numbers:"
        for each in preview.replacements:
            numbers = f"{each.begins} to {each.ends} in {each.volume}"
            yield f"  {numbers} ({each.control_number}): {each.cause}"
    for why, names in preview.held.items():
        yield f"\nEmails withheld as {why}: {len(names):,}\n  {some(names)}"
    for heading, problems in preview.problems.items():
        yield f"\n{heading}: {len(problems):,}"
        yield from (f"  {each.place}" for each in problems)
    yield from (f"\n{note}" for note in preview.notes)


def _counts(tally: "Tally") -> list[str]:
    rows = {
        "New emails": tally.emails,
        "Documents, with attachments": tally.documents,
        "  with a native file": tally.natives,
        "  redacted": tally.redacted,
        "  withheld behind a slip sheet": tally.withheld,
        "Pages": tally.pages,
    }
    return [f"  {name:<32}{count:>10,}" for name, count in rows.items()]
