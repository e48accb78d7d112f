"""Putting things right, writing and finding the way, over plain HTTP."""

import asyncio
import json
from datetime import timedelta

import pytest
from temporalio.client import Client

from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain, hooks
from nightclerk.interfaces.hooks.clients import parse_call
from nightclerk.workers.schedules import schedule_id
from tests.interfaces.web.serving import Site, parsed, served, words
from tests.interfaces.web.test_pages import tally, undo_of
from tests.support.command import running_up
from tests.support.conversations import play, talk
from tests.support.nights import run_night
from tests.support.plans import change, note, planning, say

TYPED = r"Clean *.log and *.pid from __main__.py in D:\runs\* hourly."


def send(site, page, button, status=200, **typed):
    [form] = page.xpath(f"//form[.//button[.='{button}']]")
    return site.submit(form.action, status, **{**dict(form.form_values()), **typed})


def mend(site, page):
    return site.page(page.xpath("//a[.='Mend']/@href")[0])


def test_a_rule_is_corrected_and_then_dropped_from_the_brief(morning):
    brief = morning.page("/brief", project="deploys")
    brief = send(morning, mend(morning, brief), "Correct", text="Never deploy on a Monday.")
    assert "Monday" in words(brief, "//samp")
    assert "Friday" not in words(brief, "//samp")
    assert "Monday" not in words(send(morning, mend(morning, brief), "Drop"), "//samp")


def test_a_capture_left_in_the_stream_goes_to_any_note_and_the_counts_follow(morning, filed):
    page = send(morning, mend(morning, morning.page("/", only="stream")), "Move", note="Notes/Asides")
    assert "looking into it" in filed.text("Notes/Asides.md")
    assert tally(page)["filed"] == "4"


def test_a_stale_answer_is_told_what_became_of_the_question(morning, filed):
    morning.submit(undo_of(morning.page("/"), "Never deploy"))
    assert tally(morning.page("/"))["in Review"] == "1"
    [action] = morning.page("/review").xpath("//form[@class='choices']/@action")
    morning.submit(action, choice=1)
    run_night(filed)
    assert "has been settled" in words(morning.submit(action, choice=1), "//h1")


def test_an_edit_over_a_changed_note_shows_both_and_loses_neither(site, write):
    path = write("Tea.md", "At four.\n")
    editor = site.page("/edit/Tea.md")
    write("Tea.md", "At five.\n")
    conflict = send(site, editor, "Save", 409, text="At six.")
    assert (words(conflict, "//del"), words(conflict, "//ins")) == ("At five.", "At six.")
    assert path.read_text() == "At five.\n"
    send(site, conflict, "Save my version", text=words(conflict, "//textarea"))
    assert path.read_text() == "At six.\n"


def test_a_tick_finds_its_task_after_the_lines_have_moved(site, write):
    path = write("Jobs.md", "- [ ] Sow\n")
    [box] = site.page("/note/Jobs.md").xpath("//button[@role='checkbox']")
    write("Jobs.md", "- [ ] Dig\n- [ ] Sow\n")
    site.submit(box.get("formaction"), task=box.get("value"))
    assert path.read_text() == "- [ ] Dig\n- [x] Sow\n"
    site.submit(box.get("formaction"), 409, task=box.get("value"))


def test_a_tab_from_before_a_restart_gets_its_text_back(site):
    refused = parsed(site.without_cookies("/~old/capture", "POST", data={"text": "<b>Tea</b>"}), 401)
    assert words(refused, "//textarea") == "<b>Tea</b>"


def test_a_conversation_is_found_and_shown_as_typed_before_and_after_its_night(site, vault, tmp_path):
    play(vault.location, [talk(TYPED, "Done.")], "shop", tmp_path)
    for _ in range(2):
        project = site.page(site.page("/browse").xpath("//a[.='shop']/@href")[0])
        address = project.xpath("//a[starts-with(@href, '/conversation/')]/@href")[0]
        assert TYPED in words(site.page(address), "//*[@class='typed']")
        run_night(vault)


def test_the_brief_is_the_start_hooks_word_for_word(morning, filed, tmp_path):
    cwd = play(filed.location, [talk("Why is the deploy slow?", "It is the cache.")], "deploys", tmp_path)
    call = parse_call("claude-code", json.dumps({"session_id": "new", "cwd": str(cwd)}))
    given = json.loads(hooks.handle("start", call, filed.location, None))["hookSpecificOutput"]
    shown = morning.page("/brief", project="deploys").xpath("//*[@id='brief']//samp")
    assert "\n".join(line.text_content() for line in shown) == given["additionalContext"]


def test_a_night_whose_records_have_gone_is_pointed_out_until_it_is_seen(vault, monkeypatch):
    now = Vault.now
    with monkeypatch.context() as past:
        past.setattr(Vault, "now", lambda self: now(self) - timedelta(days=30))
        Brain(vault).capture(TYPED)
        run_night(vault)
    run_night(vault)
    with served(vault) as site:
        [address] = site.page("/").xpath("//*[@class='unseen-nights']/a/@href")
        assert words(site.page(address), "//a[@class='words']") == TYPED
        assert not site.page("/").xpath("//*[@class='unseen-nights']")


def test_the_morning_shows_what_a_model_filed_and_spent(claude, temporal, folder):
    vault, said = Vault.open(str(folder)), "The ferry leaves from pier 4."
    say(vault, "a", said, "Noted.")
    line = change("add", ("a", said), note="Notes/shop/Ferry.md", text=said)
    claude.always(planning(lambda _: {"notes": [note("Notes/shop/Ferry.md")], "changes": [line]}))
    with served(vault) as site:
        page = site.submit("/route")
    assert words(page, "//*[@class='went']") == "Ferry"
    assert "It spent" in words(page, "//*[@class='standfirst']")


async def test_a_night_that_its_schedule_started_is_on_the_page(temporal, cli, vault):
    Brain(vault).capture(TYPED)
    with running_up(cli, {"TEMPORAL_ADDRESS": temporal.address}) as (_, addresses):
        client, site = await Client.connect(temporal.address), Site(addresses["web"])
        await client.get_schedule_handle(schedule_id(vault, "nightly")).trigger()
        while "The night ended" not in words(page := site.page("/")):
            await asyncio.sleep(0.5)
    assert words(page, "//a[@class='words']") == TYPED


def test_a_correction_is_undone_from_its_notice(morning, filed):
    page = send(
        morning, mend(morning, morning.page("/project/deploys")), "Correct", text="Never on a Monday."
    )
    send(morning, morning.page(page.xpath("//*[@role='status']//a/@href")[0]), "Undo this change")
    assert "Friday" in filed.text("Projects/deploys/Rules.md")


def test_an_exchange_that_the_brief_quotes_is_mended_from_there(site, vault, tmp_path):
    play(vault.location, [talk("Why is the deploy so slow?", "It is the cold cache.")], "shop", tmp_path)
    run_night(vault)
    brief = site.page("/brief", project="shop")
    assert "cold cache" in words(brief, "//samp")
    assert "cold cache" not in words(send(site, mend(site, brief), "Drop"), "//samp")


@pytest.mark.parametrize(
    "typed", [TYPED, "Set $HOME/$USER to a ==b== &amp; <i>c</i> in *x* and [y](z) at once."]
)
def test_a_filed_line_shows_its_captures_characters(site, brain, typed):
    page = site.page(f"/note/{brain.move(brain.capture(typed).id, 'Shell').path}")
    assert typed in words(page, "//article")
