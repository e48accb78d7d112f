"""Planning by a model: ask, check, and give it one round to repair what was refused."""

from dataclasses import dataclass, replace

from ....schemas.errors import BadInput
from ....schemas.plan import Entry, Plan
from ...models.llm import Malformed, Model, ModelError, Refused, SchemaFailed, TooLarge
from ...vault import Vault
from ..check_plan import Policy, problems_in
from ..load_input import reading_desk
from ..planner_input import Day
from .parse_plan import Answer, read_answer
from .prompt import Brief, make_brief, repair_request

_ANSWER_TOKENS = 32_000


@dataclass
class Consultation:
    """What a model has answered for one day. After a `stop`, the captures that it lacks wait."""

    vault: Vault
    model: Model
    policy: Policy
    tokens: int = 0
    stop: ModelError | None = None
    unplanned: frozenset[str] = frozenset()

    def plan(self, day: Day) -> Plan:
        if self.stop:
            self.unplanned |= {capture.id for capture in day.captures}
            return Plan(captures=())
        try:
            return self._checked(day)
        except (TooLarge, Refused, SchemaFailed) as error:
            if len(day.captures) == 1:
                return _asking_about(day, error)
            middle = len(day.captures) // 2
            return merged(self.plan(_part(day, slice(middle))), self.plan(_part(day, slice(middle, None))))
        except ModelError as error:
            self.stop = error
            return self.plan(day)

    def _checked(self, day: Day) -> Plan:
        brief = make_brief(self.vault, day)
        try:
            first = self._ask(brief)
        except Malformed as error:
            first = self._ask(
                brief._replace(day=f"{brief.day}\n\nYour last answer could not be read. {error}")
            )
        problems = problems_in(day, first.plan, reading_desk(self.vault), self.policy) | first.malformed
        if not problems:
            return first.plan
        brief = make_brief(self.vault, day)  # A note may have been edited meanwhile.
        try:
            second = self._ask(brief._replace(day=f"{brief.day}\n\n{repair_request(first.plan, problems)}"))
        except (Malformed, TooLarge, Refused, SchemaFailed):
            return first.plan
        except ModelError as error:
            self.stop, self.unplanned = error, self.unplanned | problems.keys()
            return first.plan
        repaired = tuple(entry for entry in second.plan.captures if entry.id in problems)
        return merged(first.plan, Plan(notes=second.plan.notes, captures=repaired))

    def _ask(self, brief: Brief) -> Answer:
        try:
            reply = self.model.ask_json(
                Plan, purpose="plan", system=brief[:2], content=brief.day, max_tokens=_ANSWER_TOKENS
            )
        except ModelError as error:
            self.tokens += error.tokens
            raise
        self.tokens += reply.tokens
        try:
            return read_answer(reply.value)
        except BadInput as error:
            raise Malformed(f"{self.model.name} did not give a plan. {error}") from error


def merged(first: Plan, second: Plan) -> Plan:
    """The second's word counts where both speak of one capture or one note."""
    later = {entry.id for entry in second.captures}
    notes = {note.path: note for note in (*first.notes, *second.notes)}
    kept = (entry for entry in first.captures if entry.id not in later)
    return Plan(notes=tuple(notes.values()), captures=(*kept, *second.captures))


def _part(day: Day, part: slice) -> Day:
    captures = day.captures[part]
    names = {capture.id for capture in captures}
    sections = {name: link for name, link in day.sections.items() if name in names}
    return replace(
        day, captures=captures, around={name: day.around[name] for name in names}, sections=sections
    )


def _asking_about(day: Day, error: ModelError) -> Plan:
    why = "declined to plan this" if isinstance(error, Refused) else "could not fit this into one answer"
    ask = {"do": "ask", "question": f"The model {why}.", "options": ()}
    return Plan(captures=(Entry.model_validate({"id": day.captures[0].id, "changes": [ask]}),))
