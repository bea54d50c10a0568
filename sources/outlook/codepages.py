"""Windows code pages and locales ([MS-LCID]), as the names of character sets."""

_NAMES = {20866: "koi8-r", 21866: "koi8-u", 51932: "euc-jp", 20932: "euc-jp", 51949: "euc-kr"}
_NAMES |= {54936: "gb18030", 20936: "gbk", 51936: "gbk", 52936: "hz-gb-2312", 50225: "iso-2022-kr"}
_NAMES |= {65001: "utf-8", 65000: "utf-7", 1200: "utf-16le", 1201: "utf-16be", 38598: "iso-8859-8"}
_NAMES |= {10000: "macintosh", 10007: "x-mac-cyrillic", 708: "iso-8859-6"}
_NAMES |= dict.fromkeys([50220, 50221, 50222], "iso-2022-jp")
_NAMES |= {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}
_ASCII = 20127
# For each code page of Windows: those of the Internet for its script, and its primary languages.
_SCRIPTS = {
    874: ([28601], [0x1E]),
    932: ([50220, 50221, 50222, 51932, 20932], [0x11]),
    936: ([54936, 20936, 51936, 52936], [0x04]),
    949: ([51949, 50225], [0x12]),
    950: ([], []),
    1250: ([28592, 852], [0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24, 0x42]),
    1251: (
        [20866, 21866, 28595, 866, 10007],
        [0x02, 0x19, 0x22, 0x23, 0x28, 0x2F, 0x3F, 0x40, 0x44, 0x50, 0x6D, 0x85],
    ),
    1252: ([28591, 28605], []),
    1253: ([28597], [0x08]),
    1254: ([28599], [0x1F, 0x2C, 0x43]),
    1255: ([28598, 38598], [0x0D]),
    1256: ([28596, 708], [0x01, 0x20, 0x29, 0x80, 0x8C]),
    1257: ([28594, 28603], [0x25, 0x26, 0x27]),
    1258: ([], [0x2A]),
}
_BY_INTERNET = {other: page for page, (others, _) in _SCRIPTS.items() for other in (page, *others)}
_BY_LANGUAGE = {
    language: page for page, (_, languages) in _SCRIPTS.items() for language in languages
}
# Countries that write a language in its other script.
_BY_LOCALE = dict.fromkeys([0x0404, 0x0C04, 0x1404, 0x7C04], 950)
_BY_LOCALE |= dict.fromkeys([0x0C1A, 0x1C1A, 0x201A, 0x281A, 0x301A, 0x082C, 0x0843], 1251)


def charset(page: int) -> str | None:
    return None if page in (0, _ASCII) else _NAMES.get(page, f"cp{page}")


def of_windows(page: int) -> str | None:
    """The character set of 8-bit properties, which are not Unicode even if the message is."""
    return None if page in (1200, 1201, 65001) else charset(page)


def nearest_of_windows(internet_page: int) -> str | None:
    """The character set that Windows uses for the script of this Internet code page."""
    return charset(_BY_INTERNET.get(internet_page, 0))


def of_locale(locale: int) -> str | None:
    language = locale & 0x3FF
    page = _BY_LOCALE.get(locale & 0xFFFF) or _BY_LANGUAGE.get(language, 1252)
    return charset(page) if language else None
