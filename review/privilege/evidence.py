"""Shows a reviewer where in an email its privilege marks come from."""

from collections.abc import Iterable, Iterator, Sequence

from review.privilege import guard, index, legends, patterns, ties
from review.privilege.marks import Marks
from review.privilege.passages import Runs
from review.storage import store
from review.storage.control_numbers import control_number
from review.storage.folding import spans, words
from review.storage.matter import Matter

_LONGEST_QUOTED = 200


class Highlighter:
    """Marks counsel's names and, given an email's sources, the words that it shares with them."""

    def __init__(self, matter: Matter, terms: Iterable[str], sources: Iterable[str] = ()) -> None:
        self._finder = patterns.Finder(terms)
        self._sources = set(sources)
        with matter.snapshot():
            self._indexes = index.current(matter) if self._sources else []

    def __call__(self, text: str) -> Iterator[tuple[str, bool]]:
        """The text in pieces, each True if it is to be highlighted."""
        said = words(text)
        named, quoted = self._named(said), self._quoted(said)
        done = 0
        for at, (_, start, end) in enumerate(spans(text) if named or quoted else ()):
            if (at in named or at in quoted) and end > done:
                start = max(start, done)
                if start > done:
                    yield text[done:start], at in quoted and at - 1 in quoted
                yield text[start:end], True
                done = end
        if done < len(text):
            yield text[done:], False

    def _named(self, said: Sequence[str]) -> set[int]:
        found: set[int] = set()
        for term, places in self._finder.find(said).items():
            # The "com" of an address is not worth a highlight.
            ending = words(term)[-1] if "@" in term or patterns.domain(term) else None
            found.update(at for at in places if said[at] != ending)
        return found

    def _quoted(self, said: Sequence[str]) -> set[int]:
        found: set[int] = set()
        runs = Runs(said if self._indexes else [])
        for each in self._indexes:
            for length in each.lengths:
                for match in each.matches(runs.hashes(length), 0):
                    if control_number(match.source.email) in self._sources:
                        found.update(at + step for at in match.places for step in range(length))
        return found


def unseen(matter: Matter, number: int, marks: Marks) -> list[str]:
    """What marks the email and is easily missed on its page. These lines quote mail."""
    lines = []
    if "legend" in marks.details and (legend := legends.legend(store.email(matter, number))):
        lines.append(f"Headed “{legend[:_LONGEST_QUOTED]}”")
    if marks.details.keys() & {"hidden", "hidden legend"}:
        found = guard.Guard(marks.details.get("hidden", [])).search(matter, number)
        lines += [f"{term}, in {place}" for term, place in found.mentions.items()]
        if found.legend and "hidden legend" in marks.details:
            lines.append(f"Outside its text: “{found.legend[:_LONGEST_QUOTED]}”")
    if marks.sources:
        lines += _hidden_quotations(matter, number, marks.sources)
    return lines


def _hidden_quotations(matter: Matter, number: int, sources: list[str]) -> list[str]:
    """For each source, the first of its words that the email has outside its text."""
    runs, quoted = guard.saved(matter, number).hidden_runs, dict[str, str]()
    for each in index.current(matter):
        for match, length in ties.hidden_matches(each, runs, number):
            said = runs.words[match.places[0] : match.places[0] + length]
            quoted.setdefault(control_number(match.source.email), " ".join(said))
    return [
        f"Outside its text, from {name}: “{quoted[name]}”" for name in sources if name in quoted
    ]
