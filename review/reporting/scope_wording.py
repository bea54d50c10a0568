"""The sentences in which the command line, the pages and the report state a scope."""

from reports.formats import counted
from review.search import paraphrase
from review.search.scope import EARLIEST_YEAR, Effect, Scope

_NAMED = 5


def rules(scope: Scope) -> str:
    parts = []
    if scope.days:
        parts.append(f"sent {paraphrase.days(scope.days)}")
    if len(scope.custodians) > _NAMED:
        parts.append(f"held by one of {len(scope.custodians):,} custodians")
    elif scope.custodians:
        parts.append(f"held by {' or '.join(scope.custodians)}")
    if len(scope.terms) > 1:
        parts.append(f"hit by one of {len(scope.terms):,} search terms")
    elif scope.terms:
        parts.append("hit by its search term")
    return f"mail {', and '.join(parts)}" if parts else "all mail"


def terms(scope: Scope) -> dict[str, str]:
    """How each term was read."""
    queries = (term.query for term in scope.parsed_terms())
    return {
        q.text: f"{paraphrase.reading(q)} {paraphrase.caution(q) or ''}".strip() for q in queries
    }


def counts(scope: Scope, effect: Effect) -> dict[str, int]:
    """In the order in which the rules apply."""
    rows = {
        "Left out by the dates": (scope.days, effect.by_dates),
        "Left out by the custodians": (scope.custodians, effect.by_custodians),
        "Left out by the terms": (scope.terms, effect.by_terms),
        "In the scope": (True, effect.inside),
    }
    return {name: count for name, (applies, count) in rows.items() if applies}


def exceptions(effect: Effect) -> list[str]:
    kept = {
        f"with no date, or one before {EARLIEST_YEAR} or in the future": effect.kept_undated,
        "with no custodian": effect.kept_unassigned,
        "not read whole, whatever the rules say": effect.kept_unread,
    }
    lines = [f"Kept in: {counted(n, 'email')} {why}." for why, n in kept.items() if n]
    if count := effect.responsive_outside:
        coded = counted(count, "email that is", "emails that are")
        lines.append(f"Outside the scope, and so not produced: {coded} coded responsive.")
    if count := effect.too_broad:
        terms = counted(count, "term is", "terms are")
        lines.append(f"{terms} too broad to run, so the terms leave nothing out.")
    return lines
