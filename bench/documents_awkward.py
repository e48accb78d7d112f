"""Awkward files, end to end: every expected phrase, or the expected refusal.

python -m bench.documents_awkward
"""

import json
import re

from bench.documents_common import data, ingest, new_vault, note_text


def squeezed(text):
    return re.sub(r"[\s*_]", "", text.lower())


def main():
    folder = data("awkward-files")
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    right = 0
    with new_vault() as (command, _):
        documents = ingest(command, [folder / name for name in expected])
        for (name, wanted), document in zip(expected.items(), documents, strict=True):
            if error := document["error"]:
                faults = [] if wanted.get("or_refuse") and wanted["or_refuse"] in error else [error]
            else:
                text = squeezed(note_text(command, document))
                faults = [phrase for phrase in wanted["must_contain"] if squeezed(phrase) not in text]
            right += not faults
            print(f"{name}: {faults or ('refused as expected' if error else 'every phrase')}")
    print(f"{right} of {len(expected)}")


if __name__ == "__main__":
    main()
