"""Orders the leading hits by the days that their words name, which are not the days on which they were said."""

from datetime import date, datetime, time

from ..text.when import dates_in, starts_on
from .superseded import Place

_STATEMENT_CHARACTERS = 500


def by_named_days(places: list[Place], query: str, now: datetime, as_of: date | None) -> list[Place]:
    """An old "tomorrow" does not answer for tomorrow, and a change is not current before its day."""
    asked_at = datetime.combine(as_of, time(), now.tzinfo) if as_of else now
    asked = [when for when in dates_in(query, asked_at) if not when.every]
    places = _in_force_first(places, now, max([asked_at.date(), *(when.day for when in asked)]))
    # "Monday" in a question may be any Monday, and the past is dated by when it was said.
    coming = [when for when in asked if when.day >= asked_at.date() and (when.day - asked_at.date()).days < 3]
    if not coming or len(query) > _STATEMENT_CHARACTERS:
        return places

    def distance(place: Place) -> int:
        said = _said(place, now)
        named = [when for when in dates_in(place.section.words, said) if not when.every] if said else []
        if any(when.day <= coming[0].day <= (when.last or when.day) for when in named):
            place.remarks.append(f"names {coming[0].day}")
            return -1
        return int(bool(named))

    return sorted(places, key=distance)


def _in_force_first(places: list[Place], now: datetime, day: date) -> list[Place]:
    """The best hit changes places with an announcement that has come into force, or gives way if it is one."""
    starts = [
        said and starts_on(place.section.words, said) for place in places for said in [_said(place, now)]
    ]
    for place, start in zip(places, starts, strict=True):
        place.remarks += [f"not in force before {start}"] if start and start > day else []
    if not any(starts) or not (best := places[0]).held:
        return places
    is_early = bool(starts[0] and starts[0] > day)
    for place, start in zip(places[1:], starts[1:], strict=True):
        is_alike = 2 * len(place.held & best.held) > len(best.held) and _said(place, now) is not None
        has_begun = bool(
            start and (best.passage.day or date.max) < start <= day and start > (starts[0] or date.min)
        )
        is_current = not (start and start > day) and (place.passage.day or day) <= day
        if is_alike and (is_current if is_early else has_begun and place.held >= best.held):
            return [place, *(other for other in places if other is not place)]
    return places


def _said(place: Place, now: datetime) -> datetime | None:
    """For a short fact or capture."""
    passage = place.passage
    is_statement = passage.role in ("fact", "capture") and len(passage.text) <= _STATEMENT_CHARACTERS
    return datetime.combine(passage.day, time(), now.tzinfo) if is_statement and passage.day else None
