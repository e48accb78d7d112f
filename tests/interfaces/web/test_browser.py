"""In real Chromium."""

import os
import shutil
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from nightclerk.interfaces import Brain
from tests.support.command import running_up

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
ROUTES = (
    "/",
    "/review",
    "/search?q=billing",
    "/figures",
    "/health",
    "/capture",
    "/history",
    "/note/Rules",
    "/browse",
    "/brief",
    "/project/deploys",
    "/timeline",
)

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("there is no chromium on PATH")
    assert program, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS.split())


def is_fault(message):
    """For a plain file, the browser looks for an icon of its own accord."""
    return message.type == "error" and not message.location["url"].endswith("/favicon.ico")


@contextmanager
def opened(browser, address, **options):
    """A page that must log no error and ask nothing of any other server."""
    origin, faults = address.partition("/?")[0], []
    with browser.new_context(base_url=origin, **options) as context:
        context.set_default_timeout(120_000)
        context.route(
            lambda url: not url.startswith(origin), lambda r: (faults.append(r.request.url), r.abort())
        )
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: is_fault(message) and faults.append(message.text))
        page.goto(address)
        yield page
    assert faults == []


@pytest.mark.parametrize("scripts", [True, False])
def test_a_change_is_undone_and_its_question_answered_with_a_click_each(browser, morning, filed, scripts):
    with opened(browser, morning.address, java_script_enabled=scripts) as page:
        page.get_by_role("listitem").filter(has_text="Never deploy").get_by_text("Diff and undo").click()
        page.get_by_text("Undo…").click()
        page.get_by_role("button", name="Undo this change").click()
        expect(page.get_by_role("status")).to_contain_text("Undone")
        assert "Never deploy" not in (filed.text("Projects/deploys/Rules.md") or "")

        page.get_by_role("link", name="1 question in Review").click()
        expect(page.locator("blockquote")).to_contain_text("Never deploy on a Friday")
        page.get_by_role("button", name="File it again").click()
        expect(page.get_by_role("button", pressed=True)).to_have_text("File it again")
    assert Brain(filed).review().questions[0].answer


def test_the_keyboard_alone_finds_a_fact_and_its_source(browser, morning):
    with opened(browser, morning.address) as page:
        expect(page).to_have_url(morning.origin + "/")
        assert page.evaluate("document.cookie") == ""
        page.keyboard.press("/")
        expect(page.get_by_role("searchbox")).to_be_focused()
        page.wait_for_load_state()
        page.keyboard.type("staging database")
        expect(page).to_have_url(morning.base + "search?q=staging+database")
        expect(page.locator(".hits li").first).to_contain_text("port 6543")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        source = page.locator("#here q")
        expect(source).to_have_text("The staging database runs PostgreSQL 16 on port 6543.")
        expect(source).to_be_hidden()
        page.wait_for_load_state()
        page.keyboard.press("Tab")
        expect(source).to_be_visible()


def test_hostile_text_runs_nothing_and_loads_nothing(browser, morning, filed):
    hostile = "<script>alert(1)</script><img src=x onerror=alert(2)> ![p](https://example.org/p.png) payload"
    brain = Brain(filed)
    change = brain.write("Notes/Odd.md", f"---\nowner: {hostile}\n---\n# {hostile}\n\n{hostile}\n").change
    capture = brain.capture(hostile)
    filed.store.put("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>')
    routes = ("/note/Odd", f"/note/{capture.path}", "/search?q=payload", "/capture", f"/change/{change}")
    with opened(browser, morning.address) as page:
        for route in routes:
            page.goto(morning.base + route[1:])
            expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")
            assert page.locator("main script, main img").count() == 0
        page.goto(morning.base + "file/a.svg")
        assert page.locator("svg").count() == 0


def test_every_page_fits_a_phone_in_both_themes(browser, morning, filed):
    Brain(filed).write("Notes/Wide.md", f"{'x' * 300}\n\n```\n{'y' * 300}\n```\n\n|{'a' * 200}|\n|-|\n|b|\n")
    with opened(browser, morning.address, viewport={"width": 360, "height": 700}) as page:
        for route in (*ROUTES, "/note/Wide"):
            assert page.goto(morning.base + route[1:]).ok
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route
        for scheme, paper in (("light", "rgb(250, 248, 244)"), ("dark", "rgb(21, 22, 29)")):
            page.emulate_media(color_scheme=scheme)
            expect(page.locator("html")).to_have_css("background-color", paper)


def test_up_serves_a_first_day_from_capture_and_drop_to_the_morning(browser, cli):
    with running_up(cli) as (up, addresses), opened(browser, addresses["web"]) as page:
        expect(page.get_by_text("The first night is still to come")).to_be_visible()
        page.get_by_role("textbox").fill("The ferry to the island leaves from pier 4.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_contain_text("Captured")
        page.wait_for_load_state()

        page.get_by_role("textbox").fill("Half a thought")
        dragged = page.evaluate_handle(
            """() => {
                const transfer = new DataTransfer();
                transfer.items.add(new File(["# Tide tables\\n\\nHigh water is at noon."], "tides.md"));
                return transfer;
            }"""
        )
        page.dispatch_event("body", "drop", {"dataTransfer": dragged})
        expect(page.get_by_role("link", name="Tide tables")).to_be_visible()
        expect(page.get_by_role("textbox")).to_have_value("Half a thought")

        page.set_input_files(
            "#file", {"name": "cut.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7 cut"}
        )
        page.get_by_role("button", name="Retry").click()
        expect(page.get_by_role("status")).to_contain_text("read again")
        page.get_by_role("button", name="Remove").click()
        expect(page.get_by_role("status")).to_contain_text("Taken out")

        page.get_by_role("button", name="File now").click()
        expect(page.locator(".captures .filed").filter(has_text="pier 4")).to_be_visible()
        run = page.get_by_role("link", name="See the run in Temporal").get_attribute("href")
        assert run.startswith(addresses["temporal_ui"])

        up.send_signal(signal.SIGINT)  # The browser's connections are still open.
        assert up.wait(60) == 0
