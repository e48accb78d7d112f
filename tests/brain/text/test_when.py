from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from nightclerk.brain.pages.facts import Fact, parse_fact, render_fact
from nightclerk.brain.text.task_fields import Due, due_of, split_fields
from nightclerk.brain.text.when import dates_in, due_in, starts_on, with_dates

SAID = datetime(2026, 3, 4, 9, tzinfo=ZoneInfo("Europe/Berlin"))  # A Wednesday.


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("optician tmrw", "2026-03-05"),
        ("slides by thurs", "2026-03-05"),
        ("inspection apr 3 9.30", "2026-04-03T09:30"),
        ("check-up in two weeks", "2026-03-18"),
        ("piano moved from friday to monday at 4", "2026-03-09T16:00"),
        ("party jan 9", "2027-01-09"),
        ("übermorgen Sperrmüll", "2026-03-06"),
        ("Impfung am 12.3. um 8 Uhr", "2026-03-12T08:00"),
        ("后天晚上七点聚餐", "2026-03-06T19:00"),
        ("下周一面试", "2026-03-09"),
        ("choir thrusday 7pm", "2026-03-05T19:00"),
        ("rent on the 3rd of next month", "2026-04-03"),
        ("inspection on the first of may", "2026-05-01"),
        ("carols on christmas eve", "2026-12-24"),
        ("元旦回家", "2027-01-01"),
        ("roofer comes after the weekend", "2026-03-09"),
        ("i get paid on the 25th", "2026-03-25"),
    ],
)
def test_a_coming_day_is_read_as_people_type_it(text, due):
    assert str(due_in(text, SAID, is_task=False)) == due


@pytest.mark.parametrize(
    "text",
    [
        "ask May about the keys",
        "install node 22.4",
        "file the minutes from monday",
        "watch Friday Night Lights",
        "add 3/4 of the flour",
        "frame the photo we took on sunday",
        "Frau Montag zurückrufen",
        "换乘2号线",
        "learn the banjo someday",
        "test the christmas lights",
        "祝她元旦快乐",
    ],
)
def test_no_date_comes_from_a_name_a_number_or_the_past(text):
    assert due_in(text, SAID, is_task=True) is None


def test_the_zone_says_whether_the_month_comes_first():
    assert due_in("pay by 4/5", SAID, is_task=True).day == date(2026, 5, 4)
    american = SAID.replace(tzinfo=ZoneInfo("America/Chicago"))
    assert due_in("pay by 4/5", american, is_task=True).day == date(2026, 4, 5)


def test_relative_words_gain_their_date_once():
    written = with_dates("Saw Ines yesterday, and she leaves next month.", SAID)
    assert written == "Saw Ines yesterday (2026-03-03), and she leaves next month (2026-04)."
    assert with_dates(written, SAID.replace(month=9)) == written


@pytest.mark.parametrize("text", ["fee is 30 from june", "ab Juni 30 Euro", "会费从六月起30元"])
def test_an_announced_change_has_a_first_day_even_once_filed(text):
    assert starts_on(with_dates(text, SAID), SAID) == date(2026, 6, 1)


def test_a_filed_line_ends_in_the_fields_of_obsidian_tasks():
    due = Due(date(2026, 3, 8), time(9), "every week on Sunday")
    fact = Fact("Feed the starter", ("[[S#^a|4 Mar]]",), done=False, about=("[[Bread]]",), fields=due.fields)
    assert render_fact(fact).endswith("]] ⏰ 09:00 🔁 every week on Sunday 📅 2026-03-08")
    assert parse_fact(render_fact(fact)) == fact
    assert fact.due == due


@pytest.mark.parametrize("ending", ["📅 2026-03-08 ⏫", "⏳ 2026-03-08 #home", "[due:: 2026-03-08]"])
def test_the_plug_ins_other_spellings_are_read(ending):
    assert due_of(split_fields(f"Oil the gate {ending}")[1]) == Due(date(2026, 3, 8))


JUMBLE = "by on every next in 0 31 99 29 feb may sat 3. 31.2. 9999 years 24:61 the ſat"
JUMBLE += " 下 周 月 号 点 十十 半 起 后"


@seed(1)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(JUMBLE.split()), max_size=7), st.sampled_from([" ", ""]))
def test_no_jumble_of_date_words_raises(words, gap):
    text = gap.join(words)
    assert all(0 <= when.start < when.end <= len(text) for when in dates_in(text, SAID))
