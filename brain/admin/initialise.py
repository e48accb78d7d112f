"""`init`: make a vault, or adopt a folder of notes. It only adds files, and can be repeated."""

import json
from importlib.resources import files

from ...schemas.vault import Initialised
from ..base.ids import random_id
from ..store import open_store
from ..store.base import INTERNAL
from ..vault import para
from ..vault.config import FORMAT, Config
from ..vault.home import is_home, require_home
from ..vault.layout import SETTINGS_FILE, Layout, choose_layout
from ..vault.usage import record_read
from ..vault.vault import Vault, remembered_settings

_STARTER = files("nightclerk.brain.admin") / "starter"


def initialise(location: str, *, timezone: str | None = None) -> Initialised:
    store = open_store(location)
    timezone = timezone or _local_timezone()
    _ = Config("", Layout(), timezone).zone  # Refuse an unknown zone before anything is written.
    store.prepare()
    created = []
    if store.read(SETTINGS_FILE) is None:
        # The bookkeeping without its settings is a vault that a rollback broke. It keeps its id and its folders.
        lost = remembered_settings(store.location) if INTERNAL in (names := store.children()) else None
        if store.create(SETTINGS_FILE, lost or _settings(names, timezone)):
            created.append(SETTINGS_FILE)
    vault = Vault.open(store.location)
    layout = vault.layout
    if at_home := is_home(vault):
        require_home(vault)
    store.prepare([layout.inbox, layout.notes, layout.review, layout.drop])
    created += [path for path, text in starter_pages(layout).items() if store.create(path, text.encode())]
    record_read(vault, None)
    vault.remember_settings()
    renamed = {usual: name for usual, name in zip(Layout(), layout, strict=True) if usual != name}
    return Initialised(vault=store.location, id=vault.id, created=created, renamed=renamed, home=at_home)


def starter_pages(layout: Layout) -> dict[str, str]:
    pages = {layout.conventions: _starter("conventions.md").format(**layout._asdict())}
    for source, folder in (("state", layout.state), ("templates", layout.templates)):
        names = sorted(item.name for item in (_STARTER / source).iterdir())
        pages |= {f"{folder}/{name}": _starter(f"{source}/{name}") for name in names}
    return pages


def _starter(name: str) -> str:
    return _STARTER.joinpath(name).read_text(encoding="utf-8")


def _settings(existing: list[str], timezone: str) -> bytes:
    layout = para.adopt(choose_layout(existing), existing)
    folders = "\n".join(
        f"{field} = {json.dumps(name, ensure_ascii=False)}" for field, name in layout._asdict().items()
    )
    text = _starter("settings.txt").format(
        format=FORMAT, id=random_id(), timezone=json.dumps(timezone), folders=folders
    )
    if para.is_second_brain(existing):
        text += f"\n[agents]\npinned = {json.dumps([para.GOALS, para.RULES])}\n"
    return text.encode()


def _local_timezone() -> str:
    import tzlocal

    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
