"""Which notes sleep, step down, wake or stay, and why. Planning changes nothing and spends nothing."""

import sys
from datetime import timedelta

from ...schemas.errors import BadInput, Conflict, NotFound
from ...schemas.sleep import TIER_TOKENS, SleepNote, SleepReport, SleepRequest, Tier
from ..base.ids import digest, short_id
from ..markdown import parse_note
from ..pages import sleep_questions
from ..pages.agenda_items import current, items_on
from ..pages.sleeping_note import Sleeper, seal_of
from ..pages.waking import whole
from ..search import NoteCard
from ..text.encoding import decode
from ..text.tokens import estimate_tokens
from ..vault.changes.draft import Draft
from .put_to_sleep import render, summary_of
from .score import IDLE_PERIODS, Use, describe, idle_days, tier_for
from .survey import KINDS, Survey

_MOST_KEPT = 200
_LEAST_SAVING = 0.2


def plan(survey: Survey, request: SleepRequest) -> SleepReport:
    report = SleepReport(applied=False, asleep=len(survey.sleepers))
    if request.paths:
        notes = [_named(survey, path, request.tier) for path in request.paths]
    else:
        report.notice = _wait(survey)
        notes = _unasked(survey, may_sleep=report.notice is None)
    report.notes = [note for note in notes if note.action != "keep"]
    report.kept = [note for note in notes if note.action == "keep"][:_MOST_KEPT]
    return report


def proposal_name(note: SleepNote) -> str:
    """The id of the question about a note. It follows from the content, so only a changed note is proposed again."""
    return short_id("sleep", note.path, note.hash or "")


def _wait(survey: Survey) -> str | None:
    since = survey.usage.since
    if (ready := (since or survey.today) + timedelta(survey.settings.age_days)) <= survey.today:
        return None
    counted = f"have been counted only since {since}" if since else "have not been counted yet"
    return f"Reads {counted}, so no note sleeps unasked before {ready}. Name a note to put it to sleep now."


def _named(survey: Survey, path: str, tier: Tier | None) -> SleepNote:
    card, data = survey.cards.get(path), survey.vault.store.read(path)
    if card is None or data is None or card.kind not in KINDS:
        raise BadInput(f"{path} cannot sleep: only notes, memories and sources do. Name one of those.")
    note = _as_it_is(survey, card, data, survey.use(card, data))
    if (sleeper := survey.sleepers.get(path)) and tier in (None, sleeper.tier):
        return _keep(note, "It is asleep already.")
    return _at_tier(survey, note.model_copy(update={"why": "Named."}), tier or "large")


def _unasked(survey: Survey, *, may_sleep: bool) -> list[SleepNote]:
    settings, judged = survey.settings, list[tuple[NoteCard, SleepNote, Tier]]()
    for card in survey.notes:
        if _may_matter(survey, card) and (data := survey.vault.store.read(card.path)) is not None:
            use = survey.use(card, data)
            note = _as_it_is(survey, card, data, use)
            if sleeper := survey.sleepers.get(card.path):
                judged.append((card, *_judge_sleeper(survey, card, data, note, use, sleeper)))
            elif (survey.today - use.changed).days >= settings.age_days:
                tier = tier_for(idle_days(use, survey.today), settings)
                judged.append((card, _judge(survey, card, data, note, use, tier), tier))
    # Counting today's sleepers makes a second run today find its allowance spent.
    today = sum(sleeper.slept == survey.today for sleeper in survey.sleepers.values())
    room = {
        "sleep": settings.max_notes - today,
        "ask": sleep_questions.room(survey.vault),
        "wake": settings.max_notes,
    }
    notes = []
    for _, note, tier in sorted(
        judged, key=lambda item: (item[1].action != "wake", -item[0].tokens, item[0].path)
    ):
        if note.action in ("sleep", "ask") and not may_sleep:
            note = _keep(note, f"{note.why} But reads are not yet known for long enough.")
        elif note.action != "keep" and room[note.action] <= 0:
            note = _keep(note, "It waits for a later run: this one is at its cap.")
        elif note.action in ("sleep", "ask"):
            note = _at_tier(survey, note, tier)
        if note.action != "keep":
            room[note.action] -= 1
        notes += [note] if note.action != "keep" or note.tier == "full" else []
    return notes


def _may_matter(survey: Survey, card: NoteCard) -> bool:
    """Spares reading the files that are short, or say that they are young."""
    stated = survey.stated_change(card)
    young = stated is not None and (survey.today - stated).days < survey.settings.age_days
    return card.path in survey.sleepers or (card.tokens > 2 * TIER_TOKENS["small"] and not young)


def _judge(survey: Survey, card: NoteCard, data: bytes, note: SleepNote, use: Use, tier: Tier) -> SleepNote:
    if exemption := survey.exemption(card):
        return _keep(note, exemption)
    edited = any((survey.today - day).days < survey.settings.age_days for day in use.edits)
    if edited or note.score >= survey.settings.cold_below:
        return _keep(note, f"In use: {describe(use, survey.today)}.")
    if card.tokens <= TIER_TOKENS[tier]:
        return _keep(note, f"It is within the {TIER_TOKENS[tier]} tokens of its tier.")
    if any(not task.done for task in parse_note(card.path, data).tasks):
        return _keep(note, "It has open tasks.")
    if "📅".encode() in data and current(
        items_on(survey.vault, card.path, decode(data).text), survey.today, sys.maxsize
    ):
        return _keep(note, "It has an appointment that is still to come.")
    if not survey.is_ours(card) and sleep_questions.was_asked(survey.vault, proposal_name(note)):
        return _keep(note, "It is a person's note, and has been proposed already.")
    action = "sleep" if survey.is_ours(card) else "ask"
    return note.model_copy(update={"action": action, "why": f"Cold: {describe(use, survey.today)}."})


def _judge_sleeper(
    survey: Survey, card: NoteCard, data: bytes, note: SleepNote, use: Use, sleeper: Sleeper
) -> tuple[SleepNote, Tier]:
    settings = survey.settings
    edited = seal_of(decode(data).text) != sleeper.seal
    since = Use(
        sleeper.slept,
        [day for day in use.reads if day >= sleeper.slept],
        [day for day in use.edits if edited and day >= sleeper.slept],
    )
    if survey.score(since) >= settings.cold_below:
        try:
            tokens = estimate_tokens(
                decode(whole(Draft(survey.vault), card.path, append_edits=True).data).text
            )
        except NotFound:  # Lint reports the missing original.
            return note, sleeper.tier
        why = f"Used again since it went to sleep on {sleeper.slept}."
        return note.model_copy(
            update={"action": "wake", "tier": "full", "tokens_after": tokens, "why": why}
        ), "large"
    idle = IDLE_PERIODS[sleeper.tier] * settings.age_days + idle_days(since, survey.today)
    tier = tier_for(idle, settings)
    if TIER_TOKENS[tier] >= TIER_TOKENS[sleeper.tier] or survey.exemption(card) or not survey.is_ours(card):
        return note, sleeper.tier
    return note.model_copy(
        update={"action": "sleep", "why": f"Still cold; asleep since {sleeper.slept}."}
    ), tier


def _as_it_is(survey: Survey, card: NoteCard, data: bytes, use: Use) -> SleepNote:
    sleeper = survey.sleepers.get(card.path)
    return SleepNote(
        path=card.path,
        action="keep",
        tier=sleeper.tier if sleeper else "full",
        tokens_before=card.tokens,
        tokens_after=card.tokens,
        score=survey.score(use),
        hash=digest(data),
        original=sleeper.original if sleeper else None,
    )


def _at_tier(survey: Survey, note: SleepNote, tier: Tier) -> SleepNote:
    """Tries the summary that needs no model, to learn what sleeping would save."""
    draft = Draft(survey.vault)
    try:
        summary = summary_of(draft, note.path, tier, survey.linked_parts(note.path))
        text, _ = render(draft, note.path, tier, summary.text)
    except (BadInput, Conflict, NotFound) as error:
        return _keep(note, str(error))
    tokens = estimate_tokens(text)
    rises = note.tier != "full" and TIER_TOKENS[tier] > TIER_TOKENS[note.tier]
    if tokens > note.tokens_before * (1 - _LEAST_SAVING) and not rises:
        return _keep(note, "A summary would save too little.")
    action = "ask" if note.action == "ask" else "sleep"
    return note.model_copy(update={"action": action, "tier": tier, "tokens_after": tokens})


def _keep(note: SleepNote, why: str) -> SleepNote:
    return note.model_copy(update={"action": "keep", "why": why})
