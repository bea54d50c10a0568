"""Validation by elusion: plans a blind sample of the undecided mail, and gives recall from it."""

from dataclasses import dataclass

from review.errors import ConflictError
from review.storage import samples
from review.storage.matter import Matter
from review.storage.numbers import control_number
from review.validation import statistics
from sources.errors import InputError

TARGET = 0.8


@dataclass(frozen=True)
class Plan:
    """What a validation would cost, told before anything is drawn."""

    found: int
    undecided: int
    size: int
    target: float
    assumed: float
    chance: float
    """Of passing, if recall is really the assumed one."""
    allowed: int
    """The most responsive emails that the sample may hold and still pass; -1 if it cannot."""
    best_bound: float
    """The lower bound if the sample holds none."""
    attempt: int


@dataclass(frozen=True)
class Attempt:
    """Until the sample is finished, all that follows `stale` is None."""

    attempt: int
    state: samples.State
    drawn_at: str
    drawn_by: str
    seed: int
    target: float
    found: int
    undecided: int
    size: int
    coded: int
    stale: str | None
    """Why the result no longer describes the matter, if it does not."""
    responsive: int | None = None
    undecidable: int | None = None
    recall: statistics.Recall | None = None
    passed: bool | None = None


def plan(
    matter: Matter, target: float = TARGET, assumed: float | None = None, size: int | None = None
) -> Plan:
    assumed = round((1 + target) / 2, 9) if assumed is None else assumed
    if not 0.01 <= target < 1:
        raise InputError("The target is a share from 0.01 to just under 1, such as 0.8.")
    if not target < assumed <= 1:
        raise InputError("The assumed recall must be above the target, and at most 1.")
    found, undecided = matter.run(
        "SELECT count(*) FILTER (WHERE responsive = 1), count(*) FILTER (WHERE responsive IS NULL) "
        "FROM emails"
    ).fetchone()
    if not found:
        raise ConflictError("No email is marked responsive yet, so there is no recall to measure.")
    if size is None:
        size = statistics.sample_size(found, undecided, target, assumed)
    elif size < 1:
        raise InputError("A sample needs at least one email.")
    size = min(size, undecided)
    return Plan(
        found=found,
        undecided=undecided,
        size=size,
        target=target,
        assumed=assumed,
        chance=statistics.chance(found, undecided, size, target, assumed),
        allowed=statistics.allowed(found, undecided, size, target),
        best_bound=statistics.recall(found, undecided, size, 0).lower_bound,
        attempt=len(samples.every(matter, "validation")) + 1,
    )


def draw(
    matter: Matter,
    reviewer: str,
    target: float = TARGET,
    assumed: float | None = None,
    size: int | None = None,
) -> Plan:
    """Freeze what is found and what is undecided, and draw from the latter."""
    with matter.writing():
        chosen = plan(matter, target, assumed, size)
        undecided = matter.column("SELECT number FROM emails WHERE responsive IS NULL")
        samples.draw(
            matter, reviewer, "validation", undecided, chosen.size, (), target, chosen.assumed
        )
    return chosen


def attempts(matter: Matter) -> list[Attempt]:
    """Every validation ever drawn, the first first."""
    drawn = samples.every(matter, "validation")
    return [_attempt(matter, sample, count) for count, sample in enumerate(drawn, 1)]


def standing(matter: Matter) -> bool:
    """Whether a validation is open or finished that a new decision would make stale."""
    drawn = samples.every(matter, "validation")
    return bool(drawn) and drawn[-1].state != "abandoned" and not _stale(matter, drawn[-1])


def _attempt(matter: Matter, sample: samples.Sample, count: int) -> Attempt:
    codes = samples.codes(matter, sample)
    finished = sample.state == "finished"
    target = sample.target or TARGET
    seen = codes["responsive"], codes["undecidable"]
    recall = (
        statistics.recall(sample.found, sample.population, sample.size, *seen) if finished else None
    )
    return Attempt(
        attempt=count,
        state=sample.state,
        drawn_at=sample.drawn_at,
        drawn_by=sample.reviewer,
        seed=sample.seed,
        target=target,
        found=sample.found,
        undecided=sample.population,
        size=sample.size,
        coded=sample.size - codes[None],
        stale=_stale(matter, sample),
        responsive=seen[0] if finished else None,
        undecidable=seen[1] if finished else None,
        recall=recall,
        passed=recall.most_missed <= statistics.missed_at(sample.found, target) if recall else None,
    )


def _stale(matter: Matter, sample: samples.Sample) -> str | None:
    if matter.size() > sample.emails:
        return "mail was added after the sample was drawn"
    if matter.setting("mail_removed", -1) > sample.log:
        return "mail was removed after the sample was drawn"
    # A change that was undone has changed nothing.
    changed = matter.run(
        """SELECT email, reviewer FROM log JOIN emails e ON e.number = log.email
        WHERE log.number > :log AND field = 'responsive' AND via != :own
        AND earlier IS NOT e.responsive AND NOT EXISTS (
            SELECT 1 FROM log prior WHERE prior.email = log.email AND prior.field = 'responsive'
            AND prior.number > :log AND prior.number < log.number AND prior.via != :own
        ) LIMIT 1""",
        {"log": sample.log, "own": sample.via},
    ).fetchone()
    if changed is None:
        return None
    name = control_number(changed["email"])
    return f"{changed['reviewer']} changed the responsiveness of {name} after the sample was drawn"
