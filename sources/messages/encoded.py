"""Files that stand encoded in a body, as in old mail, bounces and messages forwarded as text."""

import binascii
import re
from functools import partial

from sources.content import Content
from sources.text.charsets import decode, unix_lines
from sources.text.headers import decode_base64
from sources.text.words import with_new_lines

# Anything shorter is as likely to be a key or a reference number.
_SHORTEST_FILE = 120
_CONTEXT = 600
"""How many characters before a block may say what it is."""
_QUOTE = r"[>| \t]*+"
# One scan tells whether any of the slower patterns is worth trying.
_SIGN = re.compile(
    rf"\n{_QUOTE}(?:[A-Za-z0-9+/]{{40}}|M[ -`]{{60}} *\r?\n|begin[ -]"
    r"|=ybegin |xbtoa |\(This file must)"
)
# Programs that rewrap mail put blank lines between the lines of a block, or spaces after them.
_SPREAD = re.compile(
    rf"(?m)^({_QUOTE}(?:[A-Za-z0-9+/]{{60,76}}|M[ -`]{{60}}|begin [0-7]{{1,4}} [^\n]*+))"
    rf" *+\n(?:{_QUOTE}\n(?={_QUOTE}(?:[A-Za-z0-9+/]{{60}}|[A-Za-z0-9+/]++=|M[ -`]{{60}})))?"
)
_UUENCODED = re.compile(
    rf"(?m)^({_QUOTE})begin [0-7]{{1,4}} ([^\n]{{1,200}})\n((?:\1[ -`]{{1,62}}\n)++)"
    rf"({_QUOTE}\n?{_QUOTE}end$)?"
)
# The lines of a file whose "begin" line is lost. The empty groups match those of the pattern above.
_UUENCODED_REST = re.compile(
    r"(?m)^()()((?:M(?![A-Z]* [A-Z]+ [A-Z]+ )[ -`]{60}\n){2,}+(?:[!-L][ -`]{4,60}\n)?)()"
)
_BASE64 = re.compile(
    rf"(?m)^(?:{_QUOTE}[A-Za-z0-9+/]{{40,}}+=*+ *+\n)++(?:{_QUOTE}(?:[A-Za-z0-9+/]{{4}})*"
    r"[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}\n)?"
)
_ALL_BASE64 = re.compile(rb"\s*+(?:[A-Za-z0-9+/]{60,76}+\r?\n)++[A-Za-z0-9+/]*+=*+\s*+")
_ANNOUNCED = re.compile(r"(?i)content-transfer-encoding: *base64|begin-base64 ")
# Signatures, keys and the headers of a quoted message hold no words.
_TEXTLESS = re.compile(
    r"-----BEGIN [A-Z0-9 ]*(SIGNATURE|KEY|KEY BLOCK|CERTIFICATE|REQUEST)----- *\n"
    r"(.+\n){0,4}[> ]*\n?\Z"
    r"|(?i:^[> ]*+(x-[\w-]+|[\w-]*(signature|seal)|thread-index|autocrypt|face)):.*\n"
    r"([> ].*\n)*\Z",
    re.MULTILINE,
)
_UNSUPPORTED = re.compile(
    rf"(?m)^{_QUOTE}(?:\(This file must be (converted)[ ;]|(=ybegin) |(xbtoa) Begin"
    rf"|begin [0-7]{{3,4}} .+\n{_QUOTE}h[+0-9A-Za-z-]{{60}}$)"
)
_ONE_LINE = re.compile(r"\s*+((?:[A-Za-z0-9+/]{4}){4,19}(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)\s*")
_SOFT_BREAK = re.compile(r"=\r?\n(?<=[^\n]{60}[^=\n]=\n)|=\r\n(?<=[^\n]{60}[^=\n]=\r\n)")
_ESCAPED_LETTER = re.compile(r"=[C-F][0-9A-F](?:=[89AB][0-9A-F]|(?<=[a-z]=..)[a-z]{2})")
_STRAY_EQUALS = re.compile(r"=(?!0[9AD]|[2-9A-F][0-9A-F]|\r?\n|\Z)")


def without_encoded_files(content: Content, text: str) -> str:
    """Attach the files, and return the rest of the body."""
    if len(text) < 100 and (line := _ONE_LINE.fullmatch(text)):
        decoded = decode(decode_base64(line[1].encode()))
        return f"{text}\n{decoded}" if " " in decoded and decoded.strip().isprintable() else text
    if not _SIGN.search(f"\n{text}"):
        return text
    text = unix_lines(text).rstrip("\n") + "\n"
    if found := _UNSUPPORTED.search(text):
        kind = ("an xxencoded", "a BinHex", "a yEnc", "a btoa")[found.lastindex or 0]
        content.faults.append(f"{kind} file, which is not supported")
        return text
    files, rest = len(content.children), _SPREAD.sub(r"\1\n", text)
    for pattern in (_UUENCODED, _UUENCODED_REST):
        rest = pattern.sub(partial(_attach_uuencoded, content), rest)
    rest = _BASE64.sub(partial(_attach_base64, content), rest)
    return rest if len(content.children) > files else text


def is_all_base64(data: bytes) -> bool:
    """Whether a body that is said to have no encoding is nothing but this one."""
    return bool(_ALL_BASE64.fullmatch(data))


def without_quoted_printable(text: str, charset: str | None) -> str:
    """Decode text that is quoted-printable but has lost its label, as in some exports.

    Left as it is, that encoding splits words and hides their accents.
    """
    # Addresses on the web are full of equals signs.
    if not (_seems_quoted(text) and _seems_quoted(re.sub(r"://\S+", "", text))):
        return text
    decoded = re.sub(
        r"(?:=(?:0[9AD]|[2-9A-F][0-9A-F]))+",
        lambda run: decode(binascii.a2b_qp(run[0]), charset),
        re.sub(r"=\r?\n", "", text),
    )
    # With any other equals sign in it, only some of the text was encoded, or none.
    return with_new_lines(text, decoded) if _STRAY_EQUALS.search(text) else decoded


def _seems_quoted(text: str) -> bool:
    return "=" in text and bool(
        '=3D"' in text or _SOFT_BREAK.search(text) or _ESCAPED_LETTER.search(text)
    )


def _attach_base64(content: Content, found: re.Match[str]) -> str:
    """Attach the block if it is a file. Returns what stays in its place in the body."""
    block, before = found[0], found.string[max(0, found.start() - _CONTEXT) : found.start()]
    is_mixed = re.search("[a-z]", block) and re.search("[G-Z]", block) and re.search(r"\d", block)
    is_block = is_mixed and len(block) > _SHORTEST_FILE and not _TEXTLESS.search(before)
    data = decode_base64(block.encode())
    is_prose = data.count(b" ") > 2 and _is_text(data)
    if not (is_block or is_prose or _ANNOUNCED.search(before)):
        return block
    if re.search("(?i)(pkcs7|pgp)-signature", before) and data.startswith(b"0"):
        return block
    content.count_part()
    content.add_file("", data, inline=True)
    return ""


def _is_text(data: bytes) -> bool:
    text = data.decode(errors="replace")
    return "\ufffd" not in text and "".join(text.split()).isprintable()


def _attach_uuencoded(content: Content, found: re.Match[str]) -> str:
    """Attach the file. Returns what stays in its place in the body."""
    content.count_part()
    quote, name, block, end = found.groups()
    lines = filter(None, (line[len(quote) :] for line in block.split("\n")))
    # A line's first character gives its length, and some programs pad beyond it.
    trimmed = (line[: ((ord(line[0]) - 32) % 64 * 4 + 5) // 3] for line in lines)
    try:
        data = b"".join(map(binascii.a2b_uu, trimmed))
    except binascii.Error:
        content.faults.append("an encoded file in its text is damaged")
        return found[0]
    content.add_file(name.strip(), data)
    if end:
        return ""
    content.faults.append("an encoded file in its text is cut short")
    # With no end to the file, a line of capitals after it cannot be told from its last.
    return block[block.rfind("\n", 0, -1) + 1 :]
