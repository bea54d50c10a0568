"""Where a review stands: its counts, its gain curve, and whether it is time to validate."""

from collections import Counter
from dataclasses import dataclass

from review.coding import codes, holds, queue
from review.coding.codes import RequestFinds
from review.privilege import counsel, marks, screening
from review.redaction import propagation
from review.search import hits as search
from review.search import scope
from review.search.scope import IN_SCOPE, Standing
from review.storage import disclosures, embeddings, gaps, samples, timezone
from review.storage.disclosures import Disclosure, Sent
from review.storage.matter import Matter
from review.validation import elusion, guidance, second_look
from review.validation.guidance import Guidance


@dataclass(frozen=True)
class OpenSample:
    kind: samples.Kind
    coded: int
    to_code: int


@dataclass(frozen=True)
class Status:
    """Counts are of distinct emails, apart from `copies` and `duplicates`.

    The counts of decisions and queues keep to the scope.
    """

    emails: int
    copies: int
    duplicates: int
    responsive: int
    not_responsive: int
    undecided: int
    unread: int
    skipped: int
    unreadable_undecided: int
    """`unread`, `skipped` and these make up the undecided."""
    coded_unread: int
    """Coded responsive or not by a decision on many emails at once, and not read since."""
    set_aside: int
    """The part of `coded_unread` that is not responsive. Validation samples it too."""
    requests: list[RequestFinds]
    without_request: int
    """Responsive, and coded to none of the numbered requests."""
    tags: dict[str, int]
    partial: int
    unreadable: int
    inspected: int
    """Partial or unreadable, and marked not responsive by someone who looked at the originals."""
    privileged: int
    awaiting_privilege_check: int
    """Responsive, marked for a check, and not yet checked."""
    withheld: int
    """Responsive and privileged."""
    held: dict[str, int]
    """All responsive mail that may not leave, by its reason."""
    to_produce: int
    """All responsive mail that may leave, whether or not it has. An export holds all of it."""
    produced: int
    """The part of `to_produce` that has left already."""
    threads: int
    near_duplicate_groups: int
    not_mail: int
    custodians: dict[str, int]
    request: str
    search: str
    model: str
    counsel: dict[str, int]
    gaps: list[str]
    dismissed_gaps: list[str]
    disclosures: list[Disclosure]
    clawback: list[Sent]
    """Mail that has gone out and is now privileged, or was exported and is now redacted."""
    produced_and_marked: int
    """Produced, and marked for a check since."""
    ranked_at: str | None
    encoding: embeddings.Encoding
    timezone: str
    scope: Standing | None
    guidance: Guidance
    open_sample: OpenSample | None
    validations: list[elusion.Attempt]
    second_looks: list[second_look.SecondLook]

    @property
    def still_to_produce(self) -> int:
        return self.to_produce - self.produced

    @property
    def passed(self) -> bool:
        """Whether the latest validation met its target and still describes the matter."""
        latest = elusion.deciding(self.validations)
        return bool(latest and latest.passed and not latest.stale)


def status(matter: Matter) -> Status:
    def count(condition: str) -> int:
        return int(matter.value(f"SELECT count(*) FROM emails e WHERE {condition}"))

    def groups(kind: str) -> int:
        return int(
            matter.value(f"SELECT count(DISTINCT {kind}) FROM emails WHERE {kind} != number")
        )

    scope.catch_up(matter)
    screening.catch_up(matter)
    with matter.snapshot():
        size = matter.count()
        copies = matter.value("SELECT count(*) FROM copies WHERE NOT is_attachment")
        found, rejected, undecided = (
            count(f"responsive IS {answer} AND {IN_SCOPE}") for answer in (1, 0, "NULL")
        )
        set_aside = count(f"responsive = 0 AND in_bulk AND {IN_SCOPE}")
        found_unread = count(f"responsive = 1 AND in_bulk AND {IN_SCOPE}")
        reasons = propagation.with_holds_for_counting(matter, holds.reasons(matter))
        held = Counter(reason for reason in reasons.values() if reason)
        may_leave = {number for number, reason in reasons.items() if reason is None}
        has_left = matter.column(f"SELECT number FROM emails e WHERE {disclosures.PRODUCED}")
        attempts = elusion.attempts(matter)
        return Status(
            emails=size,
            copies=copies,
            duplicates=copies - size,
            responsive=found,
            not_responsive=rejected,
            undecided=undecided,
            unread=queue.length(matter, "review"),
            skipped=queue.length(matter, "skipped"),
            unreadable_undecided=queue.length(matter, "unreadable"),
            coded_unread=set_aside + found_unread,
            set_aside=set_aside,
            requests=codes.finds(matter),
            without_request=codes.without_request(matter),
            tags=codes.tag_counts(matter),
            partial=count("status = 'partial'"),
            unreadable=count("status = 'unreadable'"),
            inspected=count("responsive = 0 AND status != 'ok'"),
            privileged=count("privileged = 1"),
            awaiting_privilege_check=held["awaiting a privilege check"],
            withheld=held["privileged"],
            held=dict(held),
            to_produce=len(may_leave),
            produced=len(may_leave.intersection(has_left)),
            threads=groups("thread"),
            near_duplicate_groups=groups("near"),
            not_mail=matter.value("SELECT coalesce(sum(not_mail), 0) FROM sources"),
            custodians=search.custodians(matter),
            request=matter.setting("request", ""),
            search=matter.setting("search", ""),
            model=matter.setting("model", ""),
            counsel=counsel.terms(matter),
            gaps=gaps.standing(matter),
            dismissed_gaps=gaps.dismissed(matter),
            disclosures=disclosures.every(matter),
            clawback=disclosures.clawback(matter),
            produced_and_marked=count(f"{disclosures.PRODUCED} AND {marks.AWAITING}"),
            ranked_at=matter.setting("ranked", {}).get("at"),
            encoding=embeddings.encoding(matter),
            timezone=timezone.of(matter).key,
            scope=scope.standing(matter),
            guidance=_guidance(matter, found, undecided + set_aside, attempts),
            open_sample=open_sample(matter),
            validations=attempts,
            second_looks=second_look.every(matter),
        )


def headline(matter: Matter) -> tuple[int, int, int]:
    """The responsive, the decided and all emails. Quick enough to show beside every email."""
    sql = f"SELECT count(*) FROM emails e WHERE responsive = ? AND {IN_SCOPE}"
    found, rejected = matter.value(sql, [True]), matter.value(sql, [False])
    return found, found + rejected, matter.count() - matter.value("SELECT count(*) FROM outside")


def open_sample(matter: Matter) -> OpenSample | None:
    sample = samples.current(matter)
    return OpenSample(sample.kind, *samples.coded(matter, sample)) if sample else None


def reading(matter: Matter, only: str = "1") -> list[bool]:
    """Whether each email that was read is now responsive, in the order of their first decisions."""
    return [
        bool(value)
        for value in matter.column(
            "SELECT e.responsive FROM (SELECT min(number) AS first, email, via FROM log "
            "WHERE field = 'responsive' GROUP BY email) CROSS JOIN emails e ON e.number = email "
            f"WHERE e.responsive IS NOT NULL AND NOT in_bulk AND {IN_SCOPE} AND {only} "
            "ORDER BY first"
        )
    ]


def _guidance(
    matter: Matter, found: int, undecided: int, attempts: list[elusion.Attempt]
) -> Guidance:
    # The test assumes an order no worse than chance over all that is left. Imported labels and
    # searches have no such order.
    read = reading(matter, f"via = 'review' AND first > {guidance.start(matter, attempts)}")
    target = elusion.target_of(matter)
    return guidance.guidance(read, found, undecided, target, elusion.deciding(attempts))
