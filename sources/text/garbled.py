"""Notices text that was decoded with the wrong character set.

The right one is not guessed, since a wrong guess would look just as sound. The email is marked.
"""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse, permutations

GARBLED = "the text does not fit its character set"

# UTF-8 that was once taken for Windows-1252.
_ENCODED_TWICE = re.compile("[\xc2-\xe9][\x80-\xbf\u0152-\u02dc\u2013-\u2122]")
_LATIN = "\xa1-\xff\u0152-\u0192"
_CYRILLIC = "\u0430-\u044f"
_GARBLED = re.compile(
    r"[^\0-\x7f](?:"
    # Lost letters, but for an apostrophe.
    r"(?<=[^\W\d]\ufffd)(?!(?:s|t|d|m|ll|re|ve)\b)[^\W\d]|(?<=\ufffd)\ufffd{2}"
    # Another script as Western letters, which no language strings together like this.
    rf"|(?<=([{_LATIN}]))(?!\1)([{_LATIN}])(?!\1|\2)[{_LATIN}]{{2}}(?<=[\xc0-\xff])"
    # Polish or Czech letters as Western signs.
    r"|(?<=[a-z][\xb3\xbf\xb1\xb6\xbc\xbe\xb9])(?!(?:s|t|d|m|ll|re|ve)\b)[a-z]"
    # Czech and Turkish letters as Western ones, where Italian and Icelandic never put them.
    r"|(?<=[bdmnptv]\xec)[cjklrstz]|(?<=p\xf8)[e\xedi][a-z]|(?<=[a-z\xf6\xfc\xfd]\xfe)[klmt]"
    # The Baltic and Turkish letters that become an eth, with which no Icelandic word starts.
    r"|(?<=\b\xf0)[a-z]{2}"
    # The old Mac's accents as Windows' capitals.
    r"|(?<=[a-z][\u0152\u0160\u0178\u017d])[a-z]{2}|(?<=[A-Z]\u0178)[a-z]"
    # Japanese kana, whose first bytes are these two.
    r"|(?<=[\u201a\u0192])\S[\u201a\u0192]\S[\u201a\u0192]"
    # KOI8 and Windows-1251 as each other, which turns the letter case round.
    rf"|(?<=\b[{_CYRILLIC}])[\u0410-\u042f]{{4}}"
    # Western accents as Cyrillic.
    rf"|(?<=[A-Za-z][{_CYRILLIC}\u0410-\u042f])[a-z]{{2}}"
    r")"
)
# Words of which only question marks are left, and UTF-7 or HZ with no label.
_GARBLED_ASCII = re.compile(
    r"\?\?\?,? \?{2,40}+,? \?{2,40}+,? \?\?|\+A(?<=[A-Za-z]\+A)[M-P][A-Za-z0-9+/]-[a-z]{2}"
    r"|~\{(?:[!-w][!-~]){4,200}+~\}"
)

# The small letters that each language adds to ASCII, with those of its usual loanwords.
_ALPHABETS = {
    "Catalan": "àçèéíïòóúü",
    "Czech and Slovak": "áäčďéěíĺľňóôŕřšťúůýž",
    "Croatian and Slovene": "čćđšž",
    "Danish and Norwegian": "àåæèéêòóôøü",
    "Dutch": "áàèéêëíïóöúü",
    "Estonian, Finnish and Swedish": "àäåéõöšüž",
    "French": "àâæçèéêëîïôöœùûüÿ",
    "German": "àäçèéêößü",
    "Hungarian": "áéíóöőúüű",
    "Icelandic and Faroese": "áæðéíóöøúýþ",
    "Italian": "àèéìíîòóùú",
    "Latvian": "āčēģīķļņšūž",
    "Lithuanian": "ąčėęįšūųž",
    "Polish": "ąćęłńóśźż",
    "Portuguese and Spanish": "àáâãçéêíñóôõúü",
    "Romanian": "ăâîşșţț",
    "Turkish": "âçğîıöşûü",
}
_LATIN_CODECS = ("cp1252", "cp1250", "cp1254", "cp1257", "iso8859_2")
_LATIN_LETTER = re.compile("[\xdf-\xf6\xf8-\u021b]")
# A capital starts a name, which may be from any language.
_ACCENTED_WORD = re.compile("\\b[a-z]*+[\xdf-\xf6\xf8-\u021b][^\\W\\d]*+")
_FEWEST_ACCENTS = 3
"""Two stray letters are as likely to be loanwords from two languages."""

# Characters for private use count, since a wrong character set gives them among the others.
# The pattern is slow to compile, so that is left to its first use.
_HAN = "[\u3400-\u9fff\ue000-\uf8ff]"
_EVERYDAY_HAN = {"gb2312": b"\xd8", "big5": b"\xc7", "shift_jis": b"\x98\x73"}
"""Each standard lists its everyday characters first, and its rare ones from these bytes on."""
_FEWEST_HAN = 6
_MOST_RARE_HAN = 1 / 4
_SAMPLE = 20_000
"""How many characters of a long text are enough to judge its alphabet by."""


def repaired(text: str) -> str:
    """The text, put right where a program on its way decoded it wrongly and encoded it again."""
    if text.isascii() or not _ENCODED_TWICE.search(_lines_beyond_ascii(text)):
        return text
    from ftfy import fix_encoding

    # A reply may quote such lines among sound ones.
    lines = text.split("\n")
    return "\n".join(fix_encoding(x) if _ENCODED_TWICE.search(x) else x for x in lines)


def looks_garbled(text: str) -> bool:
    """Whether its letters are those of a wrong character set."""
    if "\x1b$" in text or ("\0" in text and text.rstrip("\0").count("\0") * 4 > len(text)):
        return True
    if ("???" in text or "+A" in text or "~{" in text) and _GARBLED_ASCII.search(text):
        return True
    if text.isascii():
        return False
    lines = _lines_beyond_ascii(text)
    sample = lines[:_SAMPLE]
    return bool(_GARBLED.search(lines)) or _is_another_alphabet(sample) or _is_rare_han(sample)


def _lines_beyond_ascii(text: str) -> str:
    """Most lines of Western mail are ASCII, and a pattern is slow to pass over them."""
    return "\n".join(filterfalse(str.isascii, text.split("\n")))


def _is_another_alphabet(text: str) -> bool:
    """Whether its accents fit no one language, but would fit one in another character set."""
    if not _LATIN_LETTER.search(text):
        return False
    accented = _LATIN_LETTER.findall("".join(_ACCENTED_WORD.findall(text)))
    letters = "".join(set(filter(str.islower, accented)))
    if len(letters) < _FEWEST_ACCENTS or _is_one_language(letters):
        return False
    for used, meant in permutations(_LATIN_CODECS, 2):
        with suppress(UnicodeError):
            if _is_one_language(letters.encode(used).decode(meant)):
                return True
    return False


def _is_one_language(letters: str) -> bool:
    return any(map(set(letters).issubset, _ALPHABETS.values()))


def _is_rare_han(text: str) -> bool:
    """One Chinese character set read as another gives real characters, but mostly rare ones."""
    found = re.findall(_HAN, text)
    if len(set(found)) < _FEWEST_HAN:
        return False
    return sum(map(_is_rare, found)) > _MOST_RARE_HAN * len(found)


@lru_cache(maxsize=8192)
def _is_rare(character: str) -> bool:
    return not any(
        b"" < character.encode(codec, "ignore") < rare for codec, rare in _EVERYDAY_HAN.items()
    )
