"""What an email's text says and its formatted view does not, as when a plain part says more."""

import re

from review.redaction.matching import runs
from review.storage.folding import words

_LINK = r"(?:https?://|mailto:)[^\s<>]+"
# What mail programs, and our reader, write into text in place of formatting.
_NOT_WORDING = re.compile(
    rf"<{_LINK}>|^Link: .*|\[cid:[^\]\s]{{1,200}}\]|\[deleted: |^[\s>]*\d{{1,3}}[.)]\s"
)
_TARGET = re.compile(rf"(?<=<){_LINK}(?=>)|(?<=^Link: ).*")
_RUN = 3


def text_only(text: str, visible: str) -> tuple[str, str]:
    """The lines with any run of words that is not visible, and the addresses behind links."""
    shown = words(visible)
    known = {run for size in range(1, _RUN + 1) for run in runs(shown, size)}
    spelled = set(map(_bare, visible.split()))
    lines, links = [], []
    for line in text.split("\n"):
        said = words(_NOT_WORDING.sub(" ", line))
        if said and not known.issuperset(runs(said, min(_RUN, len(said)))):
            lines.append(line)
        else:
            links += [target for target in _TARGET.findall(line) if _bare(target) not in spelled]
    return "\n".join(lines), "\n".join(dict.fromkeys(links))


def _bare(address: str) -> str:
    return address.strip("<>()[].,;/").removeprefix("mailto:")
