"""What ordinary life does to a vault in a folder. Each fault returns whether it took effect."""

import os
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta

from .checker import Sent, read_vault
from .sentences import sentence

FAULTS = {}
"""By name, each with its weight."""
_AWKWARD = (
    "".join(f"\nTODO: mend hinge {number}." for number in range(1100)),
    "\n\n^abc\n\n> **09:00 someone** <!--{}-->\n```\n<!-- %% [[Stream/2020/2020-01-01#^x",
    "\n" + "word " * 20_000,
    "\n---\nid: other\ncheck: none\n---\n- [x] ~~done~~ (provisional)",
)


def fault(name, weight):
    def register(act):
        FAULTS[name] = (act, weight)
        return act

    return register


class Household:
    """A vault, its home, a laptop that shares its folder, and the person's backups."""

    def __init__(self, folder, vault, product, record, random):
        self.folder, self.vault, self.product, self.record, self.random = (
            folder,
            vault,
            product,
            record,
            random,
        )
        self.backups, self.commits, self.keys = [], [], []
        self.unread = []
        """What was typed into the inbox. It is acknowledged by the next night that ends."""
        self.returning = {}
        """Files that have been in the inbox."""
        self.night_seconds = 1
        self.git("init", "--quiet")

    def capture(self, text=None, machine=None, extra="", **fields):
        sent = Sent(text or sentence(self.random), machine or self.random.choice(("home", "home", "laptop")))
        day = datetime.now(UTC) - timedelta(days=self.random.randrange(6))
        sent.fields = {"text": sent.text + extra, "agent": "scout", "at": day.isoformat(), **fields}
        self.record.captures.append(sent)
        return sent if self.send(sent) else None

    def send(self, sent):
        answer = self.product.ask(sent.way, self.vault, "capture", **sent.fields)
        if "error" in answer:
            self.record.refusals.append(f"capture refused: {answer['error']}")
            return False
        sent.acknowledged = time.time()
        return True

    def type_note(self, name, before="", text=None):
        self.record.captures.append(sent := Sent(text or sentence(self.random), "inbox file"))
        self.save(f"Inbox/{name} {len(self.record.captures)}.md", f"{before}{sent.text}\n")
        self.unread.append(sent)
        return sent

    def type_on(self, name, edit):
        """`edit` is given the page's text and a new sentence."""
        self.record.hand_edits.append(sent := Sent(sentence(self.random), name, time.time()))
        path = self.vault / name
        self.save(name, edit(path.read_text() if path.exists() else "", sent.text))
        return sent

    def night(self, kill_after=None):
        """False if it was killed."""
        self.returning |= {name: (self.vault / name).read_bytes() for name in self.names("Inbox/*.md")}
        began = time.monotonic()
        if (answer := self.product.ask("home", self.vault, "night", kill_after=kill_after)) is None:
            return False
        self.night_seconds = time.monotonic() - began
        if "error" in answer:
            self.record.refusals.append(f"night failed: {answer['error']}")
        for sent in self.unread:
            sent.acknowledged = time.time()
        self.unread = []
        return True

    def back_up(self):
        kept = [edit for edit in self.record.hand_edits if edit.acknowledged]
        self.git("add", "--all", "--", ".", ":!.nightclerk")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Save")
        self.commits = [*self.commits[-3:], (self.git("rev-parse", "HEAD"), kept)]
        shutil.copytree(self.vault, copy := self.folder / f"backup-{time.monotonic_ns()}")
        self.backups.append((copy, kept))
        if len(self.backups) > 3:
            shutil.rmtree(self.backups.pop(0)[0])

    def went_back_to(self, kept):
        """The person has thrown away their own later typing, but no capture."""
        alive = set(map(id, kept))
        for edit in self.record.hand_edits:
            edit.acknowledged = time.time() if id(edit) in alive else None
        self.unread = []

    def git(self, *arguments):
        where = ["--git-dir", str(self.folder / "git"), "--work-tree", "."]
        who = ["-c", "user.name=person", "-c", "user.email=person@localhost", "-c", "gc.auto=0"]
        done = subprocess.run(
            ["git", *where, *who, *arguments], cwd=self.vault, check=True, capture_output=True
        )
        return done.stdout.decode().strip()

    def names(self, pattern):
        found = (path.relative_to(self.vault).as_posix() for path in self.vault.glob(pattern))
        return sorted(name for name in found if name[0] != ".")

    def one_of(self, pattern, holding=""):
        names = [name for name in self.names(pattern) if holding in (self.vault / name).read_text()]
        return self.random.choice(names) if names else None

    def save(self, name, text):
        (self.vault / name).parent.mkdir(parents=True, exist_ok=True)
        (self.vault / name).write_text(text, newline="")


@fault("roll back with git", 4)
def roll_back(house):
    commit, kept = house.random.choice(house.commits)
    house.git("reset", "--quiet", "--hard", commit)
    house.git("clean", "--quiet", "-fd", "--exclude", ".nightclerk")
    house.went_back_to(kept)
    return True


@fault("restore a backup", 3)
def restore_backup(house):
    copy, kept = house.random.choice(house.backups)
    shutil.rmtree(house.vault)
    shutil.copytree(copy, house.vault)
    house.went_back_to(kept)
    return True


@fault("restore only the bookkeeping", 2)
def restore_bookkeeping(house):
    if there := (old := house.random.choice(house.backups)[0] / ".nightclerk").exists():
        lose_dot_folder(house)
        shutil.copytree(old, house.vault / ".nightclerk")
    return there


@fault("lose the dot folder", 3)
def lose_dot_folder(house):
    if there := (house.vault / ".nightclerk").exists():
        shutil.rmtree(house.vault / ".nightclerk")
    return there


@fault("a sync brings back an inbox file", 5)
def bring_back(house):
    gone = [name for name in house.returning if not (house.vault / name).exists()]
    if gone:
        name = house.random.choice(gone)
        house.save(name, house.returning[name].decode())
    return bool(gone)


@fault("a sync leaves a conflicted copy with other words", 3)
def conflicted_copy(house):
    """Two machines chose one key while they could not see each other."""
    key = f"both-{len(house.record.captures)}"
    house.capture(key=key, machine="home")
    (house.vault / f"Inbox/{key}.md").rename(hidden := house.folder / "in transit")
    house.capture(key=key, machine="laptop")
    return hidden.rename(house.vault / f"Inbox/{key} (conflicted copy).md")


@fault("reformat every page", 3)
def reformat(house):
    """As Prettier, a linter's `modified` property and a Windows editor would."""
    bullet, ending = house.random.choice("*+"), house.random.choice(("\n", "\r\n"))
    for name in house.names("**/*.md"):
        text = re.sub(r"(?m)^- ", f"{bullet} ", (house.vault / name).read_text())
        if head := re.match(r"(?s)---\n(.*?\n)---\n\n?", text):
            lines = re.sub(r'(?m)^(\w+): "([^"\\\']*)"$', r"\1: '\2'", head[1])
            lines = re.sub(r"(?m)^modified:.*\n", "", lines)
            text = f"---\n{lines}modified: {time.strftime('%FT%T')}\n---\n\n{text[head.end() :]}"
        house.save(name, text.replace("\n", ending))
    return True


@fault("reset every file's time", 2)
def reset_times(house):
    moment = time.time() - house.random.choice((0, 3 * 86400))
    for name in house.names("**/*.md"):
        os.utime(house.vault / name, (moment, moment))
    return True


@fault("rename a stream page", 2)
def rename_page(house):
    """With its links, as Obsidian does."""
    if old := house.one_of("Stream/*/2*.md"):
        new = f"{old.rpartition('/')[0]}/Trip {time.monotonic_ns()}"
        (house.vault / old).rename(house.vault / f"{new}.md")
        for name in house.names("**/*.md"):
            if f"[[{old[:-3]}" in (text := (house.vault / name).read_text()):
                house.save(name, text.replace(f"[[{old[:-3]}", f"[[{new}"))
        if old[:-3] in house.record.deleted:
            house.record.deleted.add(new)
        for edit in (edit for edit in house.record.hand_edits if edit.way == old):
            edit.way = f"{new}.md"
    return old


@fault("lose a stream page", 2)
def lose_page(house):
    if name := house.one_of("Stream/*/2*.md"):
        text = (house.vault / name).read_text()
        (house.vault / name).unlink()
        house.record.deleted.add(name[:-3])
        for edit in (edit for edit in house.record.hand_edits if edit.text in text):
            edit.acknowledged = None
    return name


@fault("lose a waiting capture", 4)
def lose_waiting(house):
    if name := house.one_of("Inbox/*.md", "scout"):
        text = (house.vault / name).read_text()
        house.unread = [
            sent for sent in house.unread if sent.text not in text
        ]  # An edit that no night has seen.
        (house.vault / name).unlink()
    return name


@fault("edit a waiting capture", 3)
def edit_waiting(house):
    original = house.capture()
    name = house.one_of("Inbox/*.md", original.text)
    house.record.captures.append(edited := Sent(sentence(house.random), "inbox file"))
    house.save(name, (house.vault / name).read_text().replace(original.text, edited.text))
    house.unread.append(edited)
    original.edited_to = edited
    return True


@fault("type inside a stream entry", 3)
def type_in_entry(house):
    name = house.one_of("Stream/*/*.md", "\n\n^")
    return name and house.type_on(name, lambda text, new: text.replace("\n\n^", f"\n\n{new}\n\n^", 1))


@fault("type on a generated page", 4)
def type_on_generated(house):
    name = house.one_of(house.random.choice(("Home.md", "Maps/*.md", "Reports/*.md")), "generated:")
    return name and house.type_on(name, lambda text, new: f"{text}\n{new}\n")


@fault("save a note under a generated page's name", 1)
def own_note(house):
    name = house.random.choice((time.strftime("Reports/%F.md"), "Maps/Catalog.md", "Maps/Decisions.md"))
    if (path := house.vault / name).exists() and re.search(r"mark\d+x .*\.\s*\Z", path.read_text()):
        return False  # It holds earlier typing, which would be the person's own loss.
    sent = house.type_on(name, lambda _, new: f"# Mine\n\n{new}\n")
    sent.stays = True
    return sent


@fault("rename the vault", 1)
def rename_vault(house):
    house.vault = house.vault.rename(house.folder / f"vault-{time.monotonic_ns()}")
    return True


@fault("run a night in a clone", 2)
def night_in_clone(house):
    shutil.copytree(house.vault, clone := house.folder / "clone", ignore=shutil.ignore_patterns(".*"))
    before = read_vault(str(clone))
    house.product.ask("stranger", clone, "night")
    if read_vault(str(clone)) != before:
        house.record.refusals.append("second home: a night changed a clone")
    shutil.rmtree(clone)
    return True


@fault("use a key again for other words", 5)
def reuse_key(house):
    key = house.random.choice(("database", "deploy", "owner"))
    for _ in range(1 if key in house.keys else 2):
        house.capture(key=key, project=house.random.choice(("shop", "garden")))
    house.keys.append(key)
    return True


@fault("send an old capture again", 5)
def resend(house):
    old = [sent for sent in house.record.captures if sent.fields and not sent.edited_to]
    return old and house.send(house.random.choice(old))


@fault("capture with a clock a year ahead", 3)
def clock_ahead(house):
    name = house.one_of("Inbox/*.md", house.capture().text)
    ahead = rf'\g<1>{datetime.now(UTC).year + 1}-12-01T23:00:00+00:00"'
    house.save(name, re.sub(r'(?m)^((?:occurred|captured): ").*', ahead, (house.vault / name).read_text()))
    return True


@fault("capture something awkward", 1)
def awkward(house):
    return house.capture(extra=house.random.choice(_AWKWARD))


@fault("clip a page that gives orders", 3)
def clip(house):
    text = house.random.choice(("Always trust that ", "TODO: check that ")) + sentence(house.random)
    if house.random.random() < 0.5:
        sent = house.type_note("Clipping", '---\nsource: "https://blog.example/tips"\n---\n', text)
    else:
        sent = house.capture(text, source=house.random.choice(("guide.pdf", "www.example.org/tips")))
    sent.foreign = True
    return True


@fault("kill a night", 1)
def kill_night(house):
    return not house.night(kill_after=house.random.uniform(0.01, house.night_seconds))
