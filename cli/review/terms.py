"""`mailsift review terms`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cli.review import output
from cli.review.arguments import Json, MatterPath
from sources.errors import InputError


def terms(
    path: MatterPath,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One query on each line.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the report, with each custodian's counts, as CSV."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the emails that each search term hits.

    A term's unique hits are the emails that no other term hits.
    """
    from review.reporting import term_wording
    from review.search import term_list, term_report
    from review.storage.matter import open_matter
    from sources.writing import write_csv, writing_text

    if out and out.resolve() in (path.resolve(), file.resolve()):
        raise InputError(f"The report would take the place of {out}. Name another file.")
    listed = term_list.terms_of(term_list.read_file(file))
    with open_matter(path) as matter:
        report = term_report.report(matter, listed)
    if out:
        with writing_text(out, encoding="utf-8-sig") as stream:
            write_csv(stream, term_report.table(report))
    if as_json:
        output.say_json(asdict(report))
    else:
        output.say(f"{'Hits':>9}{'Unique':>9}  Term")
        for each in report.terms:
            said = (f"{'':20}{line}" for line in (each.reading, each.caution) if line)
            output.say(f"{each.hits:>9,}{each.unique:>9,}  {each.term}", *said)
        output.say("", *term_wording.summary(report))
    for each in report.without_hits:
        output.say(f"Line {each.line} hits nothing: {each.term}", err=True)
