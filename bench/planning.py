"""Planning with a model, on real conversations. The model is outside: it answers files in a working folder.

    python -m bench.planning                      sizes of packets, and the cost of a night with no model
    python -m bench.planning start FOLDER PROJECT play the conversations, and write the first request
    python -m bench.planning answer FOLDER FILE   hand in an answer, and write the next request
    python -m bench.planning plant FOLDER FILE    put false lines among the sound ones, as one check of meaning
    python -m bench.planning lines FOLDER         write every filed line with its sources, for a judge
    python -m bench.planning score FOLDER         the figures of that folder

Requests are `NN-plan.txt` and `NN-check.txt`. Give each kind to a reader that sees nothing else.
"""

import json
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path

from nightclerk.brain.models import llm
from nightclerk.brain.night import finish
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.routing import handing_in, records
from nightclerk.brain.routing.filing.commit import make_applier
from nightclerk.brain.routing.inputs.load_input import reading_editor
from nightclerk.brain.routing.planners.meaning import claims, meaning_prompt
from nightclerk.brain.routing.planners.parse_plan import as_json, read_plan
from nightclerk.brain.routing.records import Proposal
from nightclerk.brain.search import open_index
from nightclerk.brain.text.fences import without_fenced
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.captures.exchange import parse_exchange
from nightclerk.interfaces import Brain
from nightclerk.schemas.plan import Verdicts
from tests.support.conversations import PROJECTS, play, real_conversations
from tests.support.data import shared
from tests.support.nights import run_night


def _open(folder):
    os.environ["NIGHTCLERK_STATE"] = str(folder / "state")
    return Brain(folder / "vault")


def _played(folder, project):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "project").write_text(project)
    _open(folder).init()
    play(folder / "vault", real_conversations(project), project, folder)
    return _open(folder)


def _prose(project):
    """The person's prompts, and the agent's words without its code."""
    turns = [turn for talk in real_conversations(project) for turn in talk["turns"] if turn["role"] != "tool"]
    return sum(
        estimate_tokens(t["text"] if t["role"] == "user" else without_fenced(t["text"])) for t in turns
    )


def _sizes(project, packets, stored):
    """A prompt counts as whole if a packet holds every word of it."""
    rows = (json.loads(line) for text in packets for line in text.split("\n") if line.startswith('{"id": '))
    seen = "".join(re.sub(r"[\s`]", "", row.get("person", "")) for row in rows)
    typed = [
        turn["text"]
        for talk in real_conversations(project)
        for turn in talk["turns"]
        if turn["role"] == "user"
    ]
    kept = [turn for capture in stored for turn in parse_exchange(capture.text).said_by("person")]
    shares = [
        sum(re.sub(r"[\s`]", "", text) in seen for text in texts) / len(texts) for texts in (typed, kept)
    ]
    tokens = sum(map(estimate_tokens, packets))
    print(
        f"{project}: {len(packets)} packets, {tokens:,} tokens, {tokens / _prose(project):.2f} of the prose"
    )
    print(f"  prompts shown whole: {shares[0]:.0%} as typed, {shares[1]:.0%} as the hook stored them")


def _index(vault):
    open_index(vault).refresh()


def _whole_night(vault):
    run_night(vault)
    finish.lint(vault, next(records.nights(vault)).id)
    finish.refresh_index(vault)


def without_a_model():
    for project in PROJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            brain, packets = _played(Path(scratch, "packets"), project), []
            stored = [item.capture for item in inbox.waiting(brain._vault)]
            while (brief := brain.route_brief()).captures:
                packets.append(brief.text)
                run_night(brain._vault, {"packet": brief.id, "changes": []})
            _sizes(project, packets, stored)
            seconds = []
            for work in (_index, _index, _whole_night):  # The first run loads the embedder.
                vault = _played(Path(scratch, str(len(seconds))), project)._vault
                start = time.process_time()
                work(vault)
                seconds.append(time.process_time() - start)
            print(
                f"  a night with no model: {seconds[2]:.1f} CPU-s, {seconds[2] / seconds[1]:.1f} of indexing"
            )


def start(folder, project):
    _ask_next(_played(folder, project), folder)


def answer(folder, file):
    brain, asked = _open(folder), max(folder.glob("[0-9][0-9]-*.txt"))
    text = Path(file).read_text("utf-8")
    result = run_night(brain._vault, text)
    asked.with_suffix(".answer").write_text(text, "utf-8")
    asked.with_suffix(".result").write_text(result.model_dump_json(), "utf-8")
    if held := handing_in._held(brain._vault, None, None):
        asked.with_suffix(".checked").write_text(held.proposal.model_dump_json(), "utf-8")
    _ask_next(brain, folder)


def _ask_next(brain, folder):
    brief, number = brain.route_brief(), len(list(folder.glob("[0-9][0-9]-*.txt")))
    kind = "check" if "verdicts" in brief.plan_schema["properties"] else "plan"
    (folder / (f"{number:02}-{kind}.txt" if brief.captures else "finished")).write_text(brief.text, "utf-8")


def _passed(folder):
    """The changes that passed the checks of code."""
    checked = (
        Proposal.model_validate_json(path.read_text("utf-8")) for path in sorted(folder.glob("*.checked"))
    )
    return [item for proposal in checked for item in proposal.changes]


def plant(folder, file):
    """`file` is a JSON list of changes, each a sound one made false. Those that code refuses go no further."""
    vault = _open(folder)._vault
    false, passed = read_plan({"changes": json.loads(Path(file).read_text("utf-8"))}).changes, []
    for item in false:
        applier = make_applier(vault, reading_editor(vault), [])
        passed += [item] if applier.attempt([item.change]) is not None else []
    sound = claims(Proposal(changes=_passed(folder)), applier.look_up)
    twins = {item.change.sources for item in passed}
    others = [item for item in sound if item.change.sources not in twins]
    chance = random.Random(0)
    mixed = [*passed, *chance.sample(others, min(len(others), 2 * len(false)))]
    chance.shuffle(mixed)
    prompt = meaning_prompt("1", Proposal(changes=mixed), applier.look_up)
    (folder / "planted.txt").write_text(llm.as_one_text(Verdicts, *prompt), "utf-8")
    key = {"planted": len(false), "claims": [n for n, item in enumerate(mixed, 1) if item in passed]}
    (folder / "planted.key").write_text(json.dumps(key))


def _filed(vault):
    paths = (
        entry.path for entry in vault.store.walk() if vault.layout.kind_of(entry.path) in ("note", "state")
    )
    return [line for path in sorted(paths) for line in lines_of(path, vault.text(path)) if not line.is_struck]


def lines(folder):
    """The judge answers in `lines.answer`: a list of {"line", "verdict": "keep" | "junk" | "misleading"}."""
    vault = _open(folder)._vault
    filed = _filed(vault)
    rules = [line for line in filed if line.path.endswith("Rules.md")]
    drawn = dict.fromkeys([*random.Random(0).sample(filed, min(50, len(filed))), *rules])
    rows = [
        {"line": n, "page": x.path, "text": x.fact.words, "cites": x.cited} for n, x in enumerate(drawn, 1)
    ]
    cited = filter(None, (stream.find(vault, name) for name in {name for x in drawn for name in x.cited}))
    sources = [
        {"id": e.capture.id, "text": e.capture.text} for e in sorted(cited, key=lambda e: e.capture.occurred)
    ]
    text = "\n".join(json.dumps(row, ensure_ascii=False) for row in [*rows, *sources])
    (folder / "lines.txt").write_text(text + "\n", "utf-8")
    (folder / "lines.key").write_text(json.dumps({"drawn": min(50, len(filed)), "rows": rows}))


def score(folder):
    brain, project = _open(folder), (folder / "project").read_text()
    vault, read = brain._vault, lambda path: path.read_text("utf-8")
    stored = [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]
    _sizes(project, [read(path) for path in sorted(folder.glob("*-plan.txt"))], stored)
    checks = sum(estimate_tokens(read(path)) for path in folder.glob("*-check.txt"))
    print(f"  checks of meaning: {checks:,} tokens, {checks / _prose(project):.2f} of the prose")
    proposed = sum(len(as_json(read(path))["changes"]) for path in folder.glob("*-plan.answer"))
    verdicts = [v for path in folder.glob("*-check.answer") for v in as_json(read(path))["verdicts"]]
    results = [json.loads(read(path)) for path in folder.glob("*.result")]
    refused = sum(len({why.partition(".")[0] for why in r["refused"]}) for r in results if r["report"])
    untrue = sum(not verdict["holds"] for verdict in verdicts)
    print(f"  changes: {proposed} proposed, {refused} refused, {untrue} of them for meaning")
    filed = _filed(vault)
    print(f"  {len(filed)} lines on {len({line.path for line in filed})} pages")
    if (path := folder / "planted.answer").exists():
        key, held = (
            json.loads(read(folder / "planted.key")),
            {v["claim"]: v["holds"] for v in as_json(read(path))["verdicts"]},
        )
        sound = [holds for number, holds in held.items() if number not in key["claims"]]
        missed = sum(held[number] for number in key["claims"])
        print(f"  planted: {key['planted']}, past code {len(key['claims'])}, accepted {missed}")
        print(f"  sound lines among them: {sum(sound)} of {len(sound)} accepted")
    if (path := folder / "lines.answer").exists():
        key, judged = (
            json.loads(read(folder / "lines.key")),
            {v["line"]: v["verdict"] for v in json.loads(read(path))},
        )
        drawn = [judged[number] for number in range(1, key["drawn"] + 1)]
        rules = [judged[row["line"]] for row in key["rows"] if row["page"].endswith("Rules.md")]
        print(
            f"  of {len(drawn)} drawn: {drawn.count('keep')} worth keeping, {drawn.count('misleading')} misleading"
        )
        print(f"  rules that are true: {rules.count('keep')} of {len(rules)}")
    _known(brain, folder, project, filed)


def _known(brain, folder, project, filed):
    from nightclerk.interfaces import hooks
    from nightclerk.interfaces.hooks.clients import parse_call

    labels = json.loads(shared("conversations", f"{project}.labels.json").read_text("utf-8"))["know"]
    open_index(brain._vault).refresh()
    brief, found, noted = brain.context(project=project).text, 0, 0

    def has(label, passages):
        return any(all(re.search(pattern, text, re.I) for pattern in label["regexes"]) for text in passages)

    for number, label in enumerate(labels):
        payload = {
            "session_id": f"later-{number}-{time.time()}",
            "cwd": str(folder / project),
            "prompt": label["question"],
        }
        recalled = hooks.handle(
            "prompt", parse_call("claude-code", json.dumps(payload)), brain._vault.location, None
        )
        added = json.loads(recalled)["hookSpecificOutput"]["additionalContext"] if recalled else ""
        found += has(label, [*brief.split("\n"), added])
        noted += has(label, (line.fact.words for line in filed))
    print(f"  `know` labels: {found} of {len(labels)} in the brief or the recall, {noted} in one filed line")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        without_a_model()
    else:
        step = {step.__name__: step for step in (start, answer, plant, lines, score)}[sys.argv[1]]
        step(Path(sys.argv[2]).resolve(), *sys.argv[3:])
