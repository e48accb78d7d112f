"""`write`: one caller's edit to one note. It never overwrites what the caller has not seen."""

import posixpath
import re
import unicodedata

from ...schemas.errors import BadInput, Conflict, NotFound, NotHome
from ...schemas.notes import Edit, Written
from .. import markdown
from ..base.ids import digest, random_id
from ..text.encoding import unix_lines
from ..text.secrets import mask_secrets, secrets_in
from ..text.tokens import estimate_tokens
from ..vault.captures import inbox
from ..vault.captures.intake import PERSON
from ..vault.changes.commit import Commit
from ..vault.changes.draft import Draft
from ..vault.ignored import ignored_by_git
from ..vault.layout import is_markdown
from ..vault.vault import Vault
from .reading import behind_links, check_access, relative_path

_NOT_BY_HAND = {
    "inbox": "is in the inbox. Use `capture`",
    "stream": "is in the stream, which only the night adds to. Use `capture`",
    "drop": "is in the drop folder. Use `ingest`",
    "archive": "is an archived original. Use `wake` to bring it back",
}
_ATTEMPTS = 50
"""Others may be appending to the same note."""


def write(vault: Vault, edit: Edit, *, agent: str | None, reason: str | None, through: Commit) -> Written:
    """Make the edit as one change. Where the home cannot be reached, capture it for the night instead."""
    for _ in range(_ATTEMPTS):
        path, draft = _draft_edit(vault, edit, agent)
        if not draft.steps:
            return Written(path=path, outcome="unchanged", hash=draft.hash_before(path))
        [step], original = draft.steps, vault.store.read(path)
        why = mask_secrets(reason or "") or f"{'Edit' if step.before else 'Create'} {path}"
        try:
            outcome = draft.commit(author=agent or PERSON, reason=why, through=through)
        except NotHome:
            if is_private(vault, path):
                raise  # As a capture, it would reach every agent, and git.
            receipt = inbox.capture(
                vault, {"text": _as_capture(path, edit), "agent": agent, "key": random_id()}
            )
            return Written(path=path, outcome="captured", hash=step.before, capture=receipt.id)
        if outcome.status == "done" and not outcome.refusal:
            done = "edited" if step.before else "created"
            return Written(path=path, outcome=done, hash=step.after, change=outcome.id)
        if (outcome.status == "stopped" or outcome.refusal) and vault.store.read(path) == original:
            advice = outcome.refusal or "Check its folder, and that you may write there."
            raise BadInput(f"{path} could not be written. {advice}")
    raise Conflict(f"{edit.path} keeps changing, so nothing was written. Try again in a moment.")


def _draft_edit(vault: Vault, edit: Edit, agent: str | None) -> tuple[str, Draft]:
    """The note's path, and a draft that makes the edit."""
    path = writable_path(vault, edit.path, agent)
    draft = Draft(vault)
    data = draft.read(path)
    if data is None:
        _check_creation(vault, path, edit)
    elif edit.expect is not None and (
        len(edit.expect) < 8 or not digest(data).startswith(edit.expect.lower())
    ):
        raise Conflict(
            f"{path} has changed since you read it. Nothing was written: read it again, and redo the edit."
        )
    elif markdown.parse_note(path, data).skipped:
        raise BadInput(f"{path} is too large, or is not text. Edit it by hand.")
    old = draft.text(path)
    new = _with_secrets_masked(edited(path, old, edit), old or "")
    _check_size(path, old or "", new)
    if new != old:
        draft.write(path, new)
    return path, draft


def edited(path: str, old: str | None, edit: Edit) -> str:
    """The note's text after `edit`. `old` is None for a new note."""
    if edit.text is None and (edit.append or edit.section or not edit.properties):
        raise BadInput("There is nothing to write. Give the text, or a property to set.")
    if edit.text is None:
        text = old or ""
    elif edit.append:
        text = markdown.append(old or "", edit.text, edit.section)
    elif edit.section:
        text = markdown.replace_section(old or "", edit.section, edit.text)
    elif not edit.text.strip():
        raise BadInput("The text is empty, so nothing was written. Give the note's text.")
    else:
        text = (unix_lines(edit.text).removesuffix("\n") + "\n").replace(
            "\n", markdown.line_ending(old or "")
        )
        if old is not None and edit.expect is None and text != old:
            raise Conflict(
                f"{path} already exists, so nothing was written. Append to it, replace a section, "
                "or replace it whole by giving the hash from `read` as `expect`."
            )
    for key, value in edit.properties.items():
        text = markdown.set_property(
            text,
            key,
            _masked_value(key, value)
            if isinstance(value, str)
            else [_masked_value(key, one) for one in value],
        )
    return text


def _as_capture(path: str, edit: Edit) -> str:
    """The words of an edit that cannot be committed from here."""
    place = markdown.wikilink(path, part=edit.section)
    properties = [
        f"{key}: {value if isinstance(value, str) else ', '.join(value)}"
        for key, value in edit.properties.items()
    ]
    return "\n".join([f"For {place}:", *properties, edit.text or ""]).strip()


def is_private(vault: Vault, path: str) -> bool:
    """Whether the page is one agent's own, or is kept out of git."""
    return is_one_agents(vault, path) or ignored_by_git(vault, f"{vault.layout.inbox}/a.md").covers(path)


def is_one_agents(vault: Vault, path: str) -> bool:
    return not all(vault.layout.readable_by(agent, path) for agent in ("one", "another"))


def _masked_value(key: str, value: str) -> str:
    """Before it is written, so that the mask is quoted as any other text would be."""
    return mask_secrets(f"{key}: {value}").partition(": ")[2]


def _with_secrets_masked(new: str, old: str) -> str:
    """Mask the secrets that the edit adds. One that a person keeps in their note stays, also on an edited line."""
    kept, masked = set(old.split("\n")), mask_secrets(new, keep=secrets_in(old)).split("\n")
    return "\n".join(
        line if line in kept else safe for line, safe in zip(new.split("\n"), masked, strict=True)
    )


def require_linkable(path: str) -> None:
    """Refuse a name that a wikilink, or some file system, cannot hold."""
    if re.search(r'[#|^\[\]\\:*?"<>]|%%', path) or not markdown.stem(path).strip():
        safe = markdown.safe_name(markdown.stem(path))
        raise BadInput(f"{path} has a character that a link or a file's name cannot hold. Try {safe!r}.")


def writable_path(vault: Vault, given: str, agent: str | None) -> str:
    """The path of a note that this caller may edit or create."""
    if re.search(r"[\x00-\x1f\ud800-\udfff]", given):
        raise BadInput(f"{given!r} has a control character, or is not UTF-8. Choose another name.")
    path = relative_path(vault, given)
    check_access(vault, path, agent)
    if not is_markdown(path):
        if vault.store.stat(path) is not None:
            raise BadInput(f"{path} is not a Markdown note. Edit it with its own program.")
        path = relative_path(vault, f"{path}.md")
    path = behind_links(vault, path)
    if vault.layout.is_generated(path):
        raise BadInput(f"{path} is generated, and the night would rewrite it. Edit the notes that it lists.")
    if refusal := _NOT_BY_HAND.get(vault.layout.kind_of(path)):
        raise BadInput(f"{path} {refusal}.")
    if (
        agent
        and vault.layout.kind_of(path) == "agent"
        and not path.startswith(vault.layout.agent_folder(agent) + "/")
    ):
        raise BadInput(f"{path} is not your own page. Capture what that agent should know.")
    return path


def _check_creation(vault: Vault, path: str, edit: Edit) -> None:
    folder, name = posixpath.split(path)
    for other in () if edit.allow_similar else vault.store.children(folder):
        if is_markdown(other) and _bare_name(other) == _bare_name(name):
            raise Conflict(
                f"{posixpath.join(folder, other)} has nearly that name. Write to it, or allow a similar name."
            )
    if edit.expect is not None or edit.section or edit.text is None:
        raise NotFound(f"There is no note {path}. To create it, give its whole text.")


def _bare_name(name: str) -> str:
    """What is left of a name without case, accents' spelling, spaces, dashes and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name.rpartition(".")[0]).casefold())


def _check_size(path: str, old: str, new: str) -> None:
    if len(new.encode("utf-8", "replace")) > markdown.MAX_NOTE_BYTES:
        raise BadInput(
            f"{path} would be over {markdown.MAX_NOTE_BYTES >> 20} MB. Split it, or `ingest` the text."
        )
    if "cap_tokens" not in new[:2000]:
        return
    note = markdown.parse_text(path, new)
    cap, size = note.value("cap_tokens") or "", estimate_tokens(note.body)
    if cap.isdigit() and size > int(cap) and len(new) > len(old):
        raise BadInput(
            f"{path} would be {size} tokens, over its cap of {cap}. Nothing was written: replace a line instead."
        )
