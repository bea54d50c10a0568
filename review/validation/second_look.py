"""A blind second look at non-responsive decisions, which the recall bound takes on trust."""

from dataclasses import dataclass

from review.errors import ConflictError
from review.storage import samples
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
    """Now responsive, or undecidable."""
    most_wrong: int | None = None
    """The 95% upper bound on the wrong ones among all the non-responsive decisions."""
    by_same_reviewer: int | None = None


def draw(matter: Matter, reviewer: str, size: int) -> None:
    if size < 1:
        raise InputError("A sample needs at least one email.")
    with matter.writing():
        rejected = matter.column("SELECT number FROM emails WHERE responsive = 0")
        if not rejected:
            raise ConflictError("No email is marked not responsive, so there is nothing to check.")
        decoys = matter.column("SELECT number FROM emails WHERE responsive = 1")
        samples.draw(matter, reviewer, "second look", rejected, min(size, len(rejected)), decoys)


def every(matter: Matter) -> list[SecondLook]:
    return [_look(matter, sample) for sample in samples.every(matter, "second look")]


def _look(matter: Matter, sample: samples.Sample) -> SecondLook:
    known = (sample.state, sample.drawn_at, sample.population, sample.size)
    coded, to_code = samples.coded(matter, sample)
    if sample.state != "finished":
        return SecondLook(*known, coded, to_code)
    overturned, same = matter.run(
        "SELECT sum(code != 'not responsive'), sum(coder = decider) FROM sampled "
        "WHERE sample = ? AND earlier = 0",
        [sample.number],
    ).fetchone()
    most = statistics.most_held(sample.population, sample.size, overturned)
    return SecondLook(*known, coded, to_code, overturned, most, same)
