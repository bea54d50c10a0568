"""Works out which families a run sends, which it replaces, and which stay back."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from review.errors import ConflictError
from review.production import gate
from review.production.eml import eml
from review.production.provenance import Provenance
from review.production.volumes import records, renditions
from review.production.volumes.family import Family
from review.production.volumes.protocol import Protocol
from review.production.volumes.records import Details, Produced, State, Volume
from review.redaction import detection, propagation, redactions
from review.redaction.detection import Detector
from review.redaction.redactions import CLEARED, MADE, FamilyRedactions
from review.storage import log, store, timezone
from review.storage.control_numbers import control_number
from review.storage.matter import Matter

_WITHDRAWN = State(withdrawn=True)


@dataclass(frozen=True)
class Plan:
    due: list[Produced]
    """The families of the next volume, which have no numbers yet."""
    replacements: list[Produced]
    held: dict[int, str]
    undecided: list[int]
    """The emails that were produced, and now await a decision on privilege or redaction."""
    revisions: dict[int, int]
    detector: Detector
    unnamed_custodians: list[str]
    """They were made from local paths, and so are left out."""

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
    detector = detection.detector_for(matter)
    reasons = gate.reasons(matter, detector)
    revisions = dict(matter.run("SELECT number, revision FROM emails").fetchall())
    gone, undecided, replacements = set(), [], []
    # Later records of the same numbers take the place of earlier ones.
    for last in {each.ranges[0]: each for each in records.produced(matter)}.values():
        if (number := last.family) not in revisions:
            continue
        if _has_same_members(matter, last):
            gone.add(number)
        if (wanted := _wanted(matter, last, protocol, reasons)) is None:
            undecided.append(number)
        elif wanted != last.state:
            is_privileged = log.current(matter, number, "privileged")
            cause = "Privileged" if is_privileged else _cause(last.state, wanted)
            replacements.append(replace(last, state=wanted, cause=cause))
    provenance, usual = Provenance(matter), Details(protocol.format, timezone.of(matter).key)
    due = [
        Produced(n, n, _state(matter, n, protocol), _details(matter, n, provenance, usual))
        for n, reason in reasons.items()
        if not reason and n not in gone
    ]
    held = {number: why for number, why in reasons.items() if why and number not in gone}
    return Plan(due, replacements, held, undecided, revisions, detector, list(provenance.left_out))


def repeated(matter: Matter, volume: Volume) -> list[Produced]:
    """A volume's families as they went, less whatever has been kept back since."""
    reasons, families = gate.reasons(matter, detection.detector_for(matter)), []
    for each in records.produced(matter, "p.volume = ?", [volume.number]):
        name = control_number(each.email)
        if not matter.value("SELECT 1 FROM emails WHERE number = ?", [each.family]):
            raise ConflictError(f"{name} has been removed from the matter since it was produced.")
        if (wanted := _wanted(matter, each, volume.protocol, reasons)) is None:
            raise ConflictError(f"{name} is {reasons[each.family]}. Decide that first.")
        if not (wanted.withdrawn or _has_same_members(matter, each)):
            raise ConflictError(f"{name} has other attachments now than when it was produced.")
        kept = _stricter(each.state, replace(wanted, legend=each.state.legend))
        families.append(replace(each, state=kept))
    return families


def _wanted(
    matter: Matter, last: Produced, protocol: Protocol, reasons: propagation.Holds
) -> State | None:
    """How a produced family should stand with the other side. None while it awaits a decision."""
    number = last.family
    if log.current(matter, number, "privileged"):
        return _WITHDRAWN
    if reasons.get(number):
        return None
    wanted = _state(matter, number, protocol)
    if not _has_same_members(matter, last):
        return _WITHDRAWN if set(wanted.redactions) - set(last.state.redactions) else last.state
    # Mail that is no longer due has not passed the gate, so nothing more of it may go.
    return wanted if number in reasons else _stricter(last.state, wanted)


def _has_same_members(matter: Matter, sent: Produced) -> bool:
    """A family that was read again may have gained or lost some, and then needs new numbers."""
    members = 1 + len(redactions.digests(matter, sent.family))
    return sent.family == sent.email and len(sent.ranges) == members


def _state(matter: Matter, number: int, protocol: Protocol) -> State:
    codes = matter.run("SELECT kind, value FROM codes WHERE email = ?", [number]).fetchall()
    if not codes:
        return State()
    made, cleared, tags = (
        [value for kind, value in codes if kind == k] for k in (MADE, CLEARED, "tag")
    )
    numbers = tuple(sorted(map(int, made)))
    if not numbers:
        return State(legend=protocol.legend(tags))
    has_words = redactions.finder_of(redactions.numbered(matter, numbers))
    unread = tuple(redactions.unread(matter, number)) if has_words else ()
    return State(False, numbers, tuple(sorted(cleared)), protocol.legend(tags), unread)


def _stricter(earlier: State, wanted: State) -> State:
    """A state that shows nothing which either keeps back."""
    if earlier.withdrawn or wanted.withdrawn:
        return _WITHDRAWN
    made = tuple(sorted({*earlier.redactions, *wanted.redactions}))
    return replace(earlier, redactions=made, legend=wanted.legend or earlier.legend)


def loaded(matter: Matter, planned: Iterable[Produced]) -> Iterator[Family]:
    """Each family with its files, read only when its turn comes."""
    for record in planned:
        number = record.family
        with matter.snapshot():
            email = store.with_originals(matter, number)
            made = redactions.numbered(matter, record.state.redactions)
            boxed = {r.digest: renditions.saved(matter, r.digest) for r in made if r.box}
            family = Family(
                record=record,
                email=email,
                message=eml(email),
                digests=redactions.digests(matter, number),
                redactions=FamilyRedactions(made, frozenset(record.state.cleared)),
                allowed=propagation.allowed(matter, number),
                renditions={digest: each for digest, each in boxed.items() if each},
            )
        yield family


def _details(matter: Matter, number: int, provenance: Provenance, usual: Details) -> Details:
    requests = sorted(log.codes(matter, number, "request"), key=lambda each: (len(each), each))
    custodians = tuple(provenance.of(number).custodians)
    return replace(usual, custodians=custodians, requests=tuple(requests))


def _cause(earlier: State, wanted: State) -> str:
    """Why mail that is not privileged is replaced."""
    if wanted.withdrawn:
        return records.REGROUPED
    if set(wanted.redactions) - set(earlier.redactions):
        return "Redacted"
    if wanted.redactions == earlier.redactions and wanted.unread != earlier.unread:
        return "Read again"
    is_legend = replace(wanted, legend=earlier.legend) == earlier
    return "Legend changed" if is_legend else "Released"
