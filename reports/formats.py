"""How figures are written on a page. An undefined figure is a dash."""

from collections.abc import Sequence

UNDEFINED = "\N{EN DASH}"


def whole(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:,.0f}"


def counted(value: int, one: str, many: str = "") -> str:
    return f"{value:,} {one if value == 1 else many or one + 's'}"


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100%: "all found" must mean all."""
    if share is None:
        return UNDEFINED
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    places = 1 if share < 0.1 or share > 0.99 else 0
    return f"{share * 100:.{places}f}".removesuffix(".0") + "%"


def decimal(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z.{places}f}"


def figure(value: float | None) -> str:
    """A number of any size, to about four digits."""
    if value is None:
        return UNDEFINED
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:z.4g}"


def told_apart(value: float, limit: float) -> tuple[str, str]:
    """Both numbers, with enough digits to show which is the greater."""
    shown = figure(value), figure(limit)
    for digits in range(5, 18):
        if value == limit or shown[0] != shown[1]:
            break
        shown = f"{value:z,.{digits}g}", f"{limit:z,.{digits}g}"
    return shown


def rank(percentile: float) -> str:
    """Rounded down and never 100%, since the page says "higher than" this share of mail."""
    return f"{min(int(percentile), 99)}%"


def exact(value: float) -> str:
    """Every digit, for a number that the reader may type in."""
    return repr(value).removesuffix(".0")


def span(interval: Sequence[float] | None, places: int = 3) -> str:
    return " to ".join(decimal(end, places) for end in interval) if interval else UNDEFINED


_ALL = whole, counted, percent, decimal, figure, told_apart, rank, exact, span
FILTERS = {each.__name__: each for each in _ALL}
