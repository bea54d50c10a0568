"""A blind second look at non-responsive decisions, which the recall bound takes on trust."""

from dataclasses import dataclass, replace

from review.errors import ConflictError
from review.search import scope
from review.search.scope import IN_SCOPE
from review.storage import samples
from review.storage.control_numbers import control_number
from review.storage.matter import Matter
from review.validation import statistics
from sources.errors import InputError


@dataclass(frozen=True)
class SecondLook:
    """Until the sample is finished, all that follows `to_code` is None."""

    state: samples.State
    drawn_at: str
    non_responsive: int
    size: int
    coded: int
    to_code: int
    """The sample, and the responsive emails mixed in so that the earlier answer is not obvious."""
    overturned: int | None = None
    """The non-responsive decisions that were now coded responsive or undecidable."""
    most_wrong: int | None = None
    """The 95% upper bound on the wrong ones among all the non-responsive decisions."""
    by_same_reviewer: int | None = None
    overturned_emails: list[str] | None = None
    responsive_overturned: int | None = None
    """Of the responsive emails mixed in, those now coded otherwise. They stay responsive."""
    responsive_overturned_emails: list[str] | None = None


def draw(matter: Matter, reviewer: str, size: int) -> None:
    if size < 1:
        raise InputError("A sample needs at least one email.")
    with matter.writing():
        scope.catch_up(matter)
        decided = f"SELECT number FROM emails e WHERE responsive = ? AND {IN_SCOPE}"
        # Mail set aside unread is not taken on trust: validation samples it.
        rejected = matter.column(f"{decided} AND NOT in_bulk", [False])
        decoys = matter.column(decided, [True])
        if not rejected:
            raise ConflictError(
                "No email was read and found not responsive, so there is nothing to check."
            )
        size, frozen = min(size, len(rejected)), samples.Frozen(len(decoys))
        samples.draw(matter, reviewer, "second look", rejected, size, frozen, decoys)


def every(matter: Matter) -> list[SecondLook]:
    return [_look(matter, sample) for sample in samples.every(matter, "second look")]


def _look(matter: Matter, sample: samples.Sample) -> SecondLook:
    coded, to_code = samples.coded(matter, sample)
    look = SecondLook(sample.state, sample.drawn_at, sample.population, sample.size, coded, to_code)
    if sample.state != "finished":
        return look
    same = matter.value(
        "SELECT sum(coder = decider) FROM sampled WHERE sample = ? AND earlier = 0", [sample.number]
    )
    differing = "SELECT email FROM sampled WHERE sample = ? AND earlier = ? AND code != ?"
    rejected = matter.column(differing, [sample.number, False, "not responsive"])
    accepted = matter.column(differing, [sample.number, True, "responsive"])
    # To name an email of the open sample would tell how it was decided.
    sealed = set(matter.column(samples.SEALED))
    rejected_names, accepted_names = (
        [control_number(number) for number in numbers if number not in sealed]
        for numbers in (rejected, accepted)
    )
    return replace(
        look,
        overturned=len(rejected),
        most_wrong=statistics.most_held(sample.population, sample.size, len(rejected)),
        by_same_reviewer=same,
        overturned_emails=rejected_names,
        responsive_overturned=len(accepted),
        responsive_overturned_emails=accepted_names,
    )
