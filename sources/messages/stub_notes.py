"""The notes that programs write in a body, where they took its text or a file out of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from sources.messages.stubs import ARCHIVED, DETACHED, NOT_DOWNLOADED, PROTECTED

_LONGEST_NOTE = 1_000
_ENDS = 400
"""A program puts its note within so many characters of the start or the end of the body."""


@dataclass(frozen=True)
class _Note:
    """A note starts its line. Behind a quotation mark, it is about another message."""

    clues: tuple[str, ...]
    """Its line has one of these. Most mail has none, and a pattern is many times slower."""
    reason: str
    pattern: str

    @cached_property
    def line(self) -> re.Pattern[str]:
        return re.compile(rf"[ \t*\[<(=.-]*+(?:(?:warning|error|note): )?(?:{self.pattern})")


_FILE = r"(attachments?|attachment\(s\)|attached files?|file attachments?|attachment file)"
_MESSAGE = r"(((body|contents?) of (this|the) )?(message|item|e-?mail|mail)( body)?|body)"
_WAS = r"(has|have|was|were|is)( been)?( (automatically|manually|successfully))?"
_GONE = (
    "(removed|stripped|deleted|detached|blocked|quarantined|archived|scrubbed|replaced|dropped"
    "|stubbed)"
)
_LOST = (
    r"(((is|was|are|were) )?(missing|unavailable|not (found|available|included|exported))"
    r"|(could not|cannot) be (found|exported|extracted|retrieved|downloaded))"
)
_NAME = r"( \S{1,100}\.\w{2,5}\W?| \".{1,100}\"| .{1,100}\.\w{2,5}| named \S+| \(size \w+\))"
_IN_ENGLISH = [
    _Note(
        ("attach", "scrubbed", "embedded content:", "non-text portions", "quarantined"),
        DETACHED,
        r"attachment converted: |embedded content: \S+: |an? [\w -]{3,50} was scrubbed\.\.\."
        r"|non-text portions of this message|demime [\w.]+ removed|file quarantined\W*$"
        r"|attachment .{1,300} (not found!?|deleted by .{1,100}\]) *$"
        r"|download attachment$|attachments? available until |you deleted an attachment from"
        r"|(this message has had|oe removed access to) .{0,40}attachments"
        r"|.{1,100} with this text message\. the original file"
        r"|(removed|stripped|deleted|detached|archived|blocked|missing) attachments? *:"
        rf"|((the|this|an|your|one or more|all) )?(following |original |\w+/[\w.+-]+ )?{_FILE}"
        rf"({_NAME}| (to|of|in|from) (this|the) {_MESSAGE})? "
        rf"({_WAS} {_GONE}|({_GONE}|{_LOST})(\W*$|:| by ))",
    ),
    _Note(
        ("archive", "stubbed"),
        ARCHIVED,
        rf"((this|the) (original )?{_MESSAGE}( and its attachments?)? {_WAS}|message body) "
        r"(archived|stubbed|moved to (the|an|your) [\w ]{0,30}archive)"
        r"|(click here to )?(view|retrieve|restore|open) (the )?(archived|original) "
        r"(item|message)\b.{0,100}archive|archived by .{0,30}(vault|archiv)",
    ),
    _Note(
        ("downloaded", "truncated", "clipped]", "been transferred", "body "),
        NOT_DOWNLOADED,
        rf"(this |the )?{_MESSAGE} ({_WAS} )?(truncated|clipped)\b|truncated!"
        rf"|(this|the) {_MESSAGE} (has not been|was not|has only been|was only|is only) "
        r"((fully|completely|partially|partly) )?downloaded|this body part will be downloaded"
        r"|only the headers .{0,30}downloaded"
        rf"|(the )?(message body|body of this message) ({_WAS} {_GONE}|{_LOST})\W*$"
        r"|the remainder of this (\S+ )?message has not been transferred",
    ),
    _Note(
        ("secure message", "protected message", "confidential mode"),
        PROTECTED,
        r"(you have received|.{1,150} has sent you) a (secure|protected) message"
        r"|this message was sent with gmail.s confidential mode",
    ),
]

# In German, French, Spanish, Portuguese, Italian, Dutch, Scandinavian, Polish and Russian.
_THIS = r"(diese[rs]?|cet?|est[ae]|quest[ao]|dit|deze|de(t här|tta|tte|nne)|t[ae]n?|это)"
_A_MESSAGE = (
    r"(nachricht|e-?mail|element[oe]?t?|élément|item|messag\w+|courriel|mensa[jg]\w+|correo"
    r"|bericht|medde\w+|melding\w*|wiadomość|сообщение|письмо)"
)
_A_FILE = (
    r"(anhang|anhänge|anlagen?|dateianhang|pièces? jointes?|(archivos?|datos?|ficheros?) adjuntos?"
    r"|anexos?|allegat[oi]|bijlagen?|bilag\w+|vedlegg\w*|załącznik\w*|вложени[ея])"
)
_HAS_BEEN = (
    r"(( (wurden?|a|ont|été|se|han?|sido|fue|foi|foram|è|sono|stat[oai]|is|zijn|har|er|ble|blevet"
    r"|blitt|został[aoy]?|был[ои])){0,3}| (помещено|перемещено) в)"
)
_ENDS_THERE = r"( *[.:!\])]| *$| (von|durch|par|por|da|door|av|af|przez) )"
# A program translates its note, but never the link in it: Enterprise Vault's, and Mailman's.
_VAULT_LINK = _Note(
    ("/enterprisevault/",), ARCHIVED, r"(?!>).*/enterprisevault/(viewmessage|download)\.asp"
)
_IN_ANY_LANGUAGE = [
    _VAULT_LINK,
    _Note(("/attachments/",), DETACHED, r"url ?: ?<?http\S+/attachments/\d{8}/[0-9a-f]{8}/"),
]
_TRANSLATED = [
    _Note(
        ("archi", "arquiv", "arkiv", "архив"),
        ARCHIVED,
        rf"{_THIS} {_A_MESSAGE}{_HAS_BEEN} (archiviert|archivée?|archivado|arquivad[ao]"
        rf"|archiviat[ao]|gearchiveerd|arkiver\w+|zarchiwizowan\w|(за)?архив(ировано)?){_ENDS_THERE}",
    ),
    _Note(
        ("アーカイブ", "归档", "存档", "封存"),
        ARCHIVED,
        "この(メッセージ|メール|アイテム)は.{0,30}アーカイブ(され|済み)"
        "|[此该該本](邮件|郵件|消息|訊息|项目|項目)已(经|經|被)?(归档|存档|封存)",
    ),
    _Note(
        ("entfernt", "gelöscht", "supprim", "elimina", "remov", "rimoss", "verwijderd", "удален"),
        DETACHED,
        rf"(\w{{1,3}}[ '])?{_A_FILE}{_NAME}?{_HAS_BEEN} (entfernt|gelöscht|supprimée?s?"
        rf"|elimina[dt]\w+|removid\w+|rimoss[oi]|verwijderd|удален[оы]){_ENDS_THERE}",
    ),
]


_ANYWHERE = [(clue, note) for note in _IN_ENGLISH + _IN_ANY_LANGUAGE for clue in note.clues]
_AT_THE_ENDS = [(clue, note) for note in _TRANSLATED for clue in note.clues]
_IN_LINKS = [(clue, _VAULT_LINK) for clue in _VAULT_LINK.clues]


def in_body(text: str) -> list[str]:
    """The reasons why this body is not whole, by the notes in it."""
    # Lowering is far faster in ASCII.
    lowered = text.encode("ascii", "replace").lower().decode()
    ends = text if len(text) < 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    return _reasons(_ANYWHERE, lowered) + _reasons(_AT_THE_ENDS, ends.lower())


def in_links(lines: Iterable[str]) -> list[str]:
    """The same, by the targets of the links in an HTML or RTF body."""
    return _reasons(_IN_LINKS, "\n".join(lines).lower())


def _reasons(clues: list[tuple[str, _Note]], lowered: str) -> list[str]:
    return [
        note.reason
        for clue, note in clues
        if clue in lowered and any(map(note.line.match, _lines_with(clue, lowered)))
    ]


def _lines_with(clue: str, text: str) -> Iterator[str]:
    end = 0
    while (found := text.find(clue, end)) >= 0:
        start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found) + 1 or len(text)
        yield text[start : min(end, start + _LONGEST_NOTE)].rstrip()
