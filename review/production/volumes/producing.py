"""Writes the next volume and its clawback, whole or not at all, or an earlier volume again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from review.errors import ConflictError
from review.production import gate, staging
from review.production.rendering.pool import RendererPool
from review.production.volumes import notes, planning, protocol, records
from review.production.volumes.building import Build
from review.production.volumes.planning import Plan
from review.production.volumes.preview import Preview, Tally
from review.production.volumes.protocol import Protocol
from review.production.volumes.records import Produced
from review.redaction import detection, propagation
from review.storage import log
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from sources.errors import InputError, UnreadableError
from sources.processes.cores import cores
from sources.writing import write_csv, writing_text

_MOST_WORKERS = 8


@dataclass(frozen=True)
class Run:
    """What a lead asks for."""

    reviewer: str
    protocol: Protocol
    out: Path | None
    """Without a folder, the run is a preview and writes nothing."""
    waive: bool = False
    seal: str | None = None
    """The seal of a preview, if only what it showed may go."""
    progress: Callable[[float], None] = lambda _: None
    previewed: Callable[[Preview], None] = lambda _: None
    """Called before anything counts as produced."""


def lock_of(matter: Matter) -> FileLock:
    """Held while a volume is written. The system lets it go if its holder is killed."""
    path = matter.path.resolve()
    return FileLock(path.with_name(f".{path.name}.producing"), mode=0o600)


@contextmanager
def alone(matter: Matter, waiting: Callable[[], None] | None = None) -> Iterator[None]:
    """Keep other runs out. If one is under way, call `waiting` and wait, or else refuse."""
    lock = lock_of(matter)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        if waiting is None:
            raise ConflictError("Another volume is being made. Wait for it to end.") from None
        waiting()
        lock.acquire()
    try:
        records.settle(matter)
        yield
    finally:
        lock.release()


def produce(matter: Matter, run: Run) -> Preview:
    """Preview or write the next volume and its clawback. Call this within `alone`."""
    if run.protocol.prefix is None:
        raise InputError("The first volume needs a prefix for its Bates numbers, such as ABC.")
    waived = gate.require_counsel(matter, run.waive)
    gate.require_no_second_look(matter)
    with gate.screened(matter):
        plan = planning.plan(matter, run.protocol)
    if run.seal not in (None, plan.seal):
        raise ConflictError("The matter has changed since that preview. Preview it again.")
    out = run.out and run.out.resolve()
    names = records.next_name(matter, "volume"), records.next_name(matter, "clawback")
    for name, families in zip(names, (plan.due, plan.replacements), strict=True):
        if out and families:
            _require_free(out / name)
    with _staged(matter, out) as (staged, pool):
        step = _steps(run.progress, len(plan.due) + len(plan.replacements))
        first = records.next_number(matter, run.protocol)
        volume, clawback = (
            Build(pool, run.protocol, plan.detector, Tally(n), first, step) for n in names
        )
        for build, families in ((volume, plan.due), (clawback, plan.replacements)):
            if out and families:
                build.write(partial(planning.loaded, matter, families), staged / build.tally.name)
            else:
                build.count(planning.loaded(matter, families))
        preview = _preview(matter, run.protocol, plan, volume, clawback)
        run.previewed(preview)
        if out and clawback.families:
            _list_replacements(clawback.families, staged / clawback.tally.name)
        if out and not preview.is_empty:
            _commit(matter, run, plan, waived, volume, clawback, staged, out)
    if out:
        protocol.remember(matter, run.reviewer, run.protocol)
    return preview


def again(
    matter: Matter, reviewer: str, name: str, out: Path, progress: Callable[[float], None]
) -> tuple[Tally, list[str]]:
    """Write an earlier volume again, less what has since been found privileged or been redacted.

    Gives its counts, and the numbers of the documents that differ from those first written. Call
    this within `alone`.
    """
    volume, out = records.named(matter, name), out.resolve()
    _require_free(out / volume.name)
    with gate.screened(matter):
        families, detector = planning.repeated(matter, volume), detection.detector_for(matter)
    with _staged(matter, out) as (staged, pool):
        build = Build(
            pool, volume.protocol, detector, Tally(volume.name), 0, _steps(progress, len(families))
        )
        build.write(partial(planning.loaded, matter, families), staged / volume.name)
        if volume.kind == "clawback":
            _list_replacements(families, staged / volume.name)
        propagation.save_hits(matter, build.hits)
        staging.flush()
        with gate.inspected(matter, _with_content(families), detector, staged):
            if planning.repeated(matter, volume) != families or build.hits:
                raise ConflictError("Some of its mail has just been withheld. Try again.")
            log.begin(matter, reviewer, "setup").record(None, "written again", None, volume.name)
        (staged / volume.name).rename(out / volume.name)
    earlier = records.digests(matter, volume)
    return build.tally, [
        e.range.begins for e in build.expected if e.digest != earlier[e.range.begins]
    ]


def _commit(
    matter: Matter,
    run: Run,
    plan: Plan,
    waived: str | None,
    volume: Build,
    clawback: Build,
    staged: Path,
    out: Path,
) -> None:
    """Record the checked folders, unless their mail has changed meanwhile, and move them out."""
    builds = [each for each in (volume, clawback) if each.families]
    staging.flush()
    families = [*volume.families, *clawback.families]
    with gate.inspected(matter, _with_content(families), plan.detector, staged):
        if not plan.still_holds(matter, run.protocol, families):
            raise ConflictError(
                "Someone changed one of these emails while they were being written, so nothing "
                "went out. Try again."
            )
        for build in builds:
            name, numbers = build.tally.name, [each.family for each in build.families]
            sent = (
                gate.record(matter, run.reviewer, "volume", name, numbers, waived)
                if build is volume
                else None
            )
            digests = (each.digest for each in build.expected)
            records.reserve(
                matter,
                run.reviewer,
                staged / name,
                out,
                run.protocol,
                sent,
                build.families,
                digests,
            )
        protocol.remember(matter, run.reviewer, run.protocol)
    try:
        for build in builds:
            (staged / build.tally.name).rename(out / build.tally.name)
    finally:
        records.settle(matter)


def _with_content(families: list[Produced]) -> list[int]:
    """The emails of which more than slip sheets go."""
    return [each.family for each in families if not each.state.withdrawn]


def _preview(
    matter: Matter, chosen: Protocol, plan: Plan, volume: Build, clawback: Build
) -> Preview:
    propagation.save_hits(matter, volume.hits | clawback.hits)
    held: dict[str, list[str]] = {}
    for number, why in sorted(
        (plan.held | dict.fromkeys(volume.hits, propagation.SHOWING)).items()
    ):
        held.setdefault(why, []).append(control_number(number))
    replaced = [each.replacement for each in clawback.families]
    going = replace(plan, due=volume.families, undecided=[*plan.undecided, *clawback.hits])
    said = notes.notes(matter, going, volume.tally)
    return Preview(chosen.format, volume.tally, clawback.tally, replaced, held, said, plan.seal)


def _list_replacements(families: list[Produced], folder: Path) -> None:
    replaced = (each.replacement for each in families)
    rows = [[each.begins, each.ends, each.volume, each.cause] for each in replaced]
    with writing_text(folder / f"{folder.name}.csv") as stream:
        write_csv(stream, [["BEGBATES", "ENDBATES", "VOLUME", "REASON"], *rows])


@contextmanager
def _staged(matter: Matter, out: Path | None) -> Iterator[tuple[Path, RendererPool]]:
    place = out or matter.path.resolve().parent
    staging.remove_leftovers(matter, place)
    with (
        staging.folder(
            place, "volume", f"Cannot write in {place}", "Nothing was produced."
        ) as staged,
        RendererPool(staged / "scratch", min(cores(), _MOST_WORKERS)) as pool,
    ):
        try:
            yield staged, pool
        except UnreadableError as error:
            raise InputError(f"The renderer failed: {error}. Nothing was produced.") from error


def _require_free(folder: Path) -> None:
    if folder.exists():
        raise InputError(f"{folder} exists already. Move it away, or choose another folder.")


def _steps(progress: Callable[[float], None], total: int) -> Callable[[int], None]:
    done = 0

    def step(more: int) -> None:
        nonlocal done
        done = max(0, done + more)
        progress(done / total)

    return step
