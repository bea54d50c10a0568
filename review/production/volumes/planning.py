"""Works out which families a run sends, which it replaces, and which stay back."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from review.errors import ConflictError
from review.production import gate
from review.production.eml import eml
from review.production.provenance import Provenance
from review.production.volumes import records, renditions
from review.production.volumes.family import Details, Family
from review.production.volumes.protocol import Protocol
from review.production.volumes.records import Produced, State, Volume
from review.redaction import detection, propagation, redactions
from review.redaction.detection import Detector
from review.redaction.redactions import CLEARED, MADE, Redacted
from review.storage import log, store, timezone
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

WITHDRAWN, UNCHANGED = State(withdrawn=True), State()


@dataclass(frozen=True)
class Plan:
    due: list[Produced]
    """They have no numbers yet."""
    replacements: list[Produced]
    held: dict[int, str]
    undecided: list[int]
    """Produced, and now held for something that nobody has decided yet."""
    revisions: dict[int, int]
    detector: Detector
    unnamed_custodians: list[str]
    """Made from local paths, and so left out."""

    @property
    def seal(self) -> str:
        seal = hashlib.sha256()
        for each in (*self.due, *self.replacements):
            seal.update(ascii((each, self.revisions[each.family])).encode())
        return seal.hexdigest()

    def still_holds(self, matter: Matter, protocol: Protocol, sent: Iterable[Produced]) -> bool:
        """Whether those families would go just as they did, had the run begun now."""
        now = plan(matter, protocol)
        wanted = {(each.email, each.state) for each in (*now.due, *now.replacements)}
        return all(
            (each.email, each.state) in wanted
            and self.revisions[each.family] == now.revisions[each.family]
            for each in sent
        )


def plan(matter: Matter, protocol: Protocol) -> Plan:
    """Call it within `gate.screened`."""
    over = detection.detector_for(matter)
    reasons = gate.reasons(matter, over)
    revisions = dict(matter.run("SELECT number, revision FROM emails").fetchall())
    gone, undecided, replacements = set(), [], []
    # Later records of the same numbers take the place of earlier ones.
    for last in {each.ranges[0]: each for each in records.produced(matter)}.values():
        if (number := last.family) not in revisions:
            continue
        gone |= {number} if _is_whole(matter, last) else set()
        if (wanted := _wanted(matter, last, protocol, reasons)) is None:
            undecided.append(number)
        elif wanted != last.state:
            replacements.append(replace(last, state=wanted, cause=_cause(last.state, wanted)))
    provenance, usual = Provenance(matter), Details(protocol.format, timezone.of(matter).key)
    due = [
        Produced(n, n, state(matter, n, protocol), _details(matter, n, provenance, usual))
        for n, reason in reasons.items()
        if not reason and n not in gone
    ]
    held = {number: why for number, why in reasons.items() if why and number not in gone}
    return Plan(due, replacements, held, undecided, revisions, over, list(provenance.left_out))


def repeated(matter: Matter, volume: Volume) -> list[Produced]:
    """A volume's families as they went, less whatever has been kept back since."""
    reasons, orders = gate.reasons(matter, detection.detector_for(matter)), []
    for each in records.produced(matter, "p.volume = ?", [volume.number]):
        name = control_number(each.email)
        if not matter.value("SELECT 1 FROM emails WHERE number = ?", [each.family]):
            raise ConflictError(f"{name} has been removed from the matter since it was produced.")
        if (wanted := _wanted(matter, each, volume.protocol, reasons)) is None:
            raise ConflictError(f"{name} is {reasons[each.family]}. Decide that first.")
        if not (wanted.withdrawn or _is_whole(matter, each)):
            raise ConflictError(f"{name} has other attachments now than when it was produced.")
        kept = no_less_than(each.state, replace(wanted, legend=each.state.legend))
        orders.append(replace(each, state=kept))
    return orders


def _wanted(
    matter: Matter, last: Produced, protocol: Protocol, reasons: dict[int, str | None]
) -> State | None:
    """How a produced family should stand with the other side. None while it awaits a decision."""
    number = last.family
    if log.current(matter, number, "privileged"):
        return WITHDRAWN
    if reasons.get(number):
        return None
    wanted = state(matter, number, protocol)
    if not _is_whole(matter, last):
        return WITHDRAWN if set(wanted.redactions) - set(last.state.redactions) else last.state
    # Mail that is no longer due has not passed the gate, so nothing more of it may go.
    return wanted if number in reasons else no_less_than(last.state, wanted)


def _is_whole(matter: Matter, sent: Produced) -> bool:
    """A family that has been read again may have other members, and then goes under new numbers."""
    members = 1 + len(redactions.digests(matter, sent.family))
    return sent.family == sent.email and len(sent.ranges) == members


def state(matter: Matter, number: int, protocol: Protocol) -> State:
    codes = matter.run("SELECT kind, value FROM codes WHERE email = ?", [number]).fetchall()
    if not codes:
        return UNCHANGED
    made, cleared, tags = (
        [value for kind, value in codes if kind == k] for k in (MADE, CLEARED, "tag")
    )
    numbers = tuple(sorted(map(int, made)))
    if not numbers:
        return State(legend=protocol.legend(tags))
    has_words = redactions.finder_of(redactions.numbered(matter, numbers))
    unread = tuple(redactions.unread(matter, number)) if has_words else ()
    return State(False, numbers, tuple(sorted(cleared)), protocol.legend(tags), unread)


def no_less_than(earlier: State, wanted: State) -> State:
    """A state that shows nothing which either keeps back."""
    if earlier.withdrawn or wanted.withdrawn:
        return WITHDRAWN
    made = tuple(sorted({*earlier.redactions, *wanted.redactions}))
    return replace(earlier, redactions=made, legend=wanted.legend or earlier.legend)


def loaded(matter: Matter, orders: Iterable[Produced]) -> Iterator[tuple[Produced, Family]]:
    for order in orders:
        number, wanted = order.family, order.state
        with matter.snapshot():
            email = store.with_originals(matter, number)
            made = redactions.numbered(matter, wanted.redactions)
            boxed = {
                each.digest: renditions.saved(matter, each.digest) for each in made if each.box
            }
            family = Family(
                *(number, email, redactions.digests(matter, number), (".eml", eml(email))),
                details=order.details,
                legend=wanted.legend,
                redacted=Redacted(made, frozenset(wanted.cleared)),
                left=propagation.left(matter, number),
                renditions={digest: each for digest, each in boxed.items() if each},
                ranges=order.ranges,
                withdrawn=wanted.withdrawn,
            )
        yield order, family


def _details(matter: Matter, number: int, provenance: Provenance, usual: Details) -> Details:
    requests = sorted(log.codes(matter, number, "request"), key=lambda each: (len(each), each))
    custodians = tuple(provenance.of(number).custodians)
    return replace(usual, custodians=custodians, requests=tuple(requests))


def _cause(earlier: State, wanted: State) -> str:
    if wanted.withdrawn:
        return "Privileged"
    if set(wanted.redactions) - set(earlier.redactions):
        return "Redacted"
    if wanted.redactions == earlier.redactions and wanted.unread != earlier.unread:
        return "Read again"
    is_legend = replace(wanted, legend=earlier.legend) == earlier
    return "Legend changed" if is_legend else "Released"
