"""Validation by elusion: plans a blind sample of the undecided mail, and gives recall from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from review.errors import ConflictError
from review.search import scope
from review.search.scope import IN_SCOPE
from review.storage import log, samples
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from review.validation import statistics
from sources.errors import InputError

TARGET = 0.8

_POPULATION = "(responsive IS NULL OR responsive = 0 AND in_bulk)"
"""SQL for the mail that is sampled. Without the mail set aside unread, recall would be inflated."""


@dataclass(frozen=True)
class Plan:
    """What a validation would cost, told before anything is drawn."""

    found: int
    undecided: int
    size: int
    target: float
    assumed: float
    chance: float
    """The chance of passing, if recall is really the assumed one."""
    allowed: int
    """The most responsive emails that the sample may hold and still pass; -1 if it cannot."""
    best_bound: float
    """The lower bound if the sample holds none."""
    attempt: int
    confidence: float
    """The confidence that would hold over this attempt and the earlier ones."""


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
    served: bool
    """Whether anyone was shown an email of the sample."""
    confidence: float
    """The confidence that holds over this attempt and the earlier ones."""
    stale: str | None
    """Why the result no longer describes the matter, if it does not."""
    responsive: int | None = None
    undecidable: int | None = None
    recall: statistics.Recall | None = None
    passed: bool | None = None


def target_of(matter: Matter) -> float:
    drawn = samples.every(matter, "validation")
    return float(matter.setting("target") or (drawn and drawn[-1].target) or TARGET)


def set_target(matter: Matter, reviewer: str, target: float) -> None:
    """Set the target of the guidance and the next draw. Earlier attempts keep their own."""
    with matter.writing():
        if _checked(target) != (earlier := target_of(matter)):
            log.begin(matter, reviewer, "setup").record(None, "target", str(earlier), str(target))
        matter.set("target", target)


def plan(
    matter: Matter,
    target: float | None = None,
    assumed: float | None = None,
    size: int | None = None,
) -> Plan:
    target = target_of(matter) if target is None else _checked(target)
    assumed = round((1 + target) / 2, 9) if assumed is None else assumed
    if not target < assumed <= 1:
        raise InputError("The assumed recall must be above the target, and at most 1.")
    scope.catch_up(matter)
    found, undecided = matter.run(
        f"SELECT count(*) FILTER (WHERE responsive = 1), count(*) FILTER (WHERE {_POPULATION}) "
        f"FROM emails e WHERE {IN_SCOPE}"
    ).fetchone()
    if not found:
        raise ConflictError("No email is marked responsive yet, so there is no recall to measure.")
    if size is None:
        size = statistics.sample_size(found, undecided, target, assumed)
    elif size < 1:
        raise InputError("A sample needs at least one email.")
    size = min(size, undecided)
    earlier = attempts(matter)
    return Plan(
        found=found,
        undecided=undecided,
        size=size,
        target=target,
        assumed=assumed,
        chance=statistics.chance(found, undecided, size, target, assumed),
        allowed=statistics.allowed(found, undecided, size, target),
        best_bound=statistics.recall(found, undecided, size, 0).lower_bound,
        attempt=len(earlier) + 1,
        confidence=_confidence_after(earlier),
    )


def draw(
    matter: Matter,
    reviewer: str,
    target: float | None = None,
    assumed: float | None = None,
    size: int | None = None,
) -> Plan:
    """Freeze what is found and what is undecided, and draw from the latter."""
    with matter.writing():
        chosen = plan(matter, target, assumed, size)
        undecided = matter.column(f"SELECT number FROM emails e WHERE {_POPULATION} AND {IN_SCOPE}")
        set_target(matter, reviewer, chosen.target)
        frozen = samples.Frozen(
            chosen.found, scope.fingerprint(matter), chosen.target, chosen.assumed
        )
        samples.draw(matter, reviewer, "validation", undecided, chosen.size, frozen)
    return chosen


def attempts(matter: Matter) -> list[Attempt]:
    """Every validation ever drawn, in the order of drawing."""
    made: list[Attempt] = []
    for sample in samples.every(matter, "validation"):
        made.append(_attempt(matter, sample, made))
    return made


def deciding(made: Sequence[Attempt]) -> Attempt | None:
    """The attempt on which a claim rests. An abandoned one takes nothing from a result."""
    return next((each for each in reversed(made) if each.state != "abandoned"), None)


def standing(matter: Matter) -> bool:
    """Whether a validation is open or finished that a new decision would make stale."""
    drawn = [each for each in samples.every(matter, "validation") if each.state != "abandoned"]
    return bool(drawn) and not _stale(matter, drawn[-1])


def at_stake(matter: Matter) -> bool:
    """Whether to warn that a decision makes a validation stale. A failed one is not worth it."""
    latest = deciding(attempts(matter)) if standing(matter) else None
    return latest is not None and latest.passed is not False


def _checked(target: float) -> float:
    if not 0.01 <= target < 1:
        raise InputError("The target is a share from 0.01 to just under 1, such as 0.8.")
    return target


def _confidence_after(earlier: Sequence[Attempt]) -> float:
    """Each attempt that could have passed, and did not, was one more chance of passing by luck."""
    spent = sum(each.passed is False or (each.served and not each.passed) for each in earlier)
    return max(0.0, round(1 - statistics.RISK * (spent + 1), 2))


def _attempt(matter: Matter, sample: samples.Sample, earlier: Sequence[Attempt]) -> Attempt:
    codes = samples.codes(matter, sample)
    finished = sample.state == "finished"
    target = sample.target or TARGET
    responsive, undecidable = codes["responsive"], codes["undecidable"]
    recall = None
    if finished:
        recall = statistics.recall(
            sample.found, sample.population, sample.size, responsive, undecidable
        )
    return Attempt(
        attempt=len(earlier) + 1,
        state=sample.state,
        drawn_at=sample.drawn_at,
        drawn_by=sample.reviewer,
        seed=sample.seed,
        target=target,
        found=sample.found,
        undecided=sample.population,
        size=sample.size,
        coded=sample.size - codes[None],
        served=bool(sample.served) or codes[None] < sample.size,
        confidence=_confidence_after(earlier),
        stale=_stale(matter, sample),
        responsive=responsive if finished else None,
        undecidable=undecidable if finished else None,
        recall=recall,
        passed=recall.most_missed <= statistics.missed_at(sample.found, target) if recall else None,
    )


def _stale(matter: Matter, sample: samples.Sample) -> str | None:
    if matter.size() > sample.emails:
        return "mail was added after the sample was drawn"
    if matter.setting("mail_removed", -1) > sample.log:
        return "mail was removed after the sample was drawn"
    if scope.fingerprint(matter) != sample.scope:
        return "the scope, or the mail within it, changed after the sample was drawn"
    # A change that was undone has changed nothing. Nor has a later validation's coding, which only
    # finds some of what this one's bound allows for.
    coded = "(SELECT 'sample ' || number FROM samples WHERE kind = 'validation')"
    changed = matter.run(
        f"""SELECT email, reviewer FROM log JOIN emails e ON e.number = log.email
        WHERE log.number > :log AND field = 'responsive' AND via NOT IN {coded}
        AND {IN_SCOPE} AND earlier IS NOT e.responsive AND NOT EXISTS (
            SELECT 1 FROM log prior WHERE prior.email = log.email AND prior.field = 'responsive'
            AND prior.number > :log AND prior.number < log.number AND prior.via NOT IN {coded}
        ) LIMIT 1""",
        {"log": sample.log},
    ).fetchone()
    if changed is None:
        return None
    name = control_number(changed["email"])
    return f"{changed['reviewer']} changed the responsiveness of {name} after the sample was drawn"
