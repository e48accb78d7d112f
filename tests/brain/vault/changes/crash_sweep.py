"""Crash the real commit code before each system call that it makes, with and without a hand edit at that moment.

Run as a program, because it forks: the child dies by `os._exit`, so no `finally` tidies up after it.
"""

import ctypes  # noqa: F401 - loaded once here, and not again in every child
import os
import shutil
import sys
from itertools import count
from pathlib import Path

from nightclerk.brain.admin.initialise import initialise
from nightclerk.brain.store import posix
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox, ledger
from nightclerk.brain.vault.changes import log
from nightclerk.brain.vault.changes.commit import commit, recover
from nightclerk.brain.vault.changes.draft import Draft

OLD, NEW, HAND, WORDS = (
    "Invoices go out on Mondays.\n",
    "- The limit is 40.\n",
    "Typed by hand.\n",
    "The limit is 40.",
)
CRASHED = 9


def in_place(path):
    path.write_text(HAND)


def appended(path):
    with path.open("a") as file:
        file.write(HAND)


def renamed_over(path):
    path.with_name("saving.tmp").write_text(HAND)
    path.with_name("saving.tmp").rename(path)


def with_backup(path):
    if path.exists():
        path.rename(path.with_name("backup~"))
    path.write_text(HAND)


def through_an_open_file(path):
    """The editor opens the file now, and writes only after everything else has happened."""
    file = path.open("a")
    return lambda: (file.write(HAND), file.close())


def deleted(path):
    path.unlink(missing_ok=True)


STYLES = [in_place, appended, renamed_over, with_backup, through_an_open_file, deleted]


def commit_with_interruption(vault, change, contents, step, action):
    """In a child: run `action` just before the `step`th call that changes the disk. Returns whether it got there."""
    reached, resume = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        calls = count(1)

        def interrupted(real):
            def call(*arguments):
                if next(calls) == step:
                    os.write(reached[1], b"!")
                    if os.read(resume[0], 1) == b"x":
                        os._exit(CRASHED)
                return real(*arguments)

            return call

        for name in ("link", "rename", "unlink"):
            setattr(os, name, interrupted(getattr(os, name)))
        posix.exchange = interrupted(posix.exchange)
        commit(vault, change, contents)
        os._exit(0)
    os.close(reached[1])
    if got_there := bool(os.read(reached[0], 1)):
        os.write(resume[1], action())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, CRASHED)
    for descriptor in (reached[0], *resume):
        os.close(descriptor)
    return got_there


def trial(template, root, step, style, target, crash):
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(template, root)
    vault = Vault.open(str(root))
    [waiting] = inbox.waiting(vault)
    draft = Draft(vault)
    draft.write("Notes/Billing.md", draft.text("Notes/Billing.md") + NEW)
    draft.write("Stream/day.md", WORDS)
    draft.file(waiting)
    change, later = draft.change(author="night", reason="File", id="the-change"), []

    def action():
        if style:
            later.append(style(root / (waiting.path if target == "capture" else target)))
        return b"x" if crash else b"."

    if not commit_with_interruption(vault, change, draft.contents, step, action):
        return False
    outcome = commit(vault, change, draft.contents)
    for finish_saving in filter(None, later):
        finish_saving()
    recover(vault)

    visible = "".join(path.read_text() for path in root.rglob("*.md") if ".nightclerk" not in path.parts)
    if style not in (None, deleted):
        assert HAND in visible, "a hand edit was lost"
    if style is None:
        assert outcome.status == "done"
        assert (root / "Notes/Billing.md").read_text() == OLD + NEW
        assert not (root / waiting.path).exists()
        assert ledger.look_up(vault.store, [waiting.capture.id])
    if target == "Notes/Billing.md" or style is None:
        assert (root / waiting.path).exists() or (root / "Stream/day.md").read_text() == WORDS, (
            "a capture was lost"
        )
    assert all(path.read_text().count(NEW) <= 1 for path in root.glob("Notes/*.md")), "a line was filed twice"
    assert outcome.status == "stale" or (log.length(vault) == 1 and commit(vault, change) == outcome)
    return True


def sweep(folder, targets):
    template = folder / "template"
    (template / "Notes").mkdir(parents=True)
    (template / "Notes/Billing.md").write_text(OLD)
    initialise(str(template))
    for extra in ("State", "Templates"):
        shutil.rmtree(template / extra)
    inbox.capture(Vault.open(str(template)), {"text": WORDS})
    os.fsync = lambda descriptor: None  # A killed process loses no write, so this only makes the sweep quick.
    (template / "Stream").mkdir()
    cases = [(None, None, True)] + [
        (style, target, crash) for style in STYLES for target in targets for crash in (True, False)
    ]
    trials = 0
    for case in cases:
        for step in count(1):
            try:
                if not trial(template, folder / "vault", step, *case):
                    break
            except AssertionError as error:
                sys.exit(f"step {step} of {case}: {error!r}")
            trials += 1
    print(trials)


if __name__ == "__main__":
    if sys.argv[2] == "without-exchange":
        posix.exchange = lambda first, second: False
    if sys.argv[2] == "check-then-rename":
        posix.exchange = lambda first, second, rename=os.rename: rename(first, second) or True
    others = ["Stream/day.md", "capture"] if sys.argv[2] == "with-exchange" else []
    sweep(Path(sys.argv[1]), ["Notes/Billing.md", *others])
