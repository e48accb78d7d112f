"""A copy of the source with one guard cut out, to show that the checker notices. The product has no such switch."""

import shutil

from tests.support.data import ROOT

_PACKAGES = ("schemas", "brain", "activities", "workflows", "workers", "interfaces")
GUARDS = {
    "stream-once": [("brain/vault/captures/stream.py", "if capture.id not in present:", "if True:")],
    "outbox": [
        (
            "brain/vault/captures/inbox.py",
            '_create(box, "", item) for item',
            'Receipt(item.id, "none.md", False) for item',
        )
    ],
    "copies": [("brain/vault/captures/copies.py", "if not days:", "if True:")],
    "files-win": [("brain/vault/captures/reconcile.py", "for name in wrong | unrecorded", "for name in ()")],
    "other-words": [("brain/vault/captures/repeats.py", "return id_tells(sent) or", "return True or")],
    "own-notes": [("brain/pages/generated.py", "return not text.strip() or", "return True or")],
    "compare-first": [
        ("brain/vault/changes/commit.py", "if _hash(current[step.path]) != step.before:", "if False:"),
        (
            "brain/vault/changes/commit.py",
            "store.replace(step.path, data, expected=step.before)",
            "store.put(step.path, data)",
        ),
    ],
}


def source_without(guard, folder):
    """The folder to put on PYTHONPATH."""
    for package in _PACKAGES:
        shutil.copytree(ROOT / package, folder / "nightclerk" / package)
    for name, old, new in GUARDS[guard]:
        source = (path := folder / "nightclerk" / name).read_text(encoding="utf-8")
        if old not in source:
            raise SystemExit(f"{name} no longer has `{old}`. Bring bench/chaos/guards.py up to date.")
        path.write_text(source.replace(old, new), encoding="utf-8")
    return str(folder)
