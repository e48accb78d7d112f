"""Whether one statement denies what another affirms."""

from .statements import LIGHT, Statement, Word, content


def denies(denial: Statement, other: Statement) -> bool:
    """The other affirms everything that this one's negation covers."""
    if denial.negated is None or other.negated is not None:
        return False
    denied = denied_words(denial)
    if denied and all(not other.keys.isdisjoint(forms_of(word)) for word in denied):
        return True
    # "Runs on Linux but not on Windows" denies "runs on Windows".
    affirmed = affirmed_keys(other)
    scope = {word.key for word in content(denial.said[denial.negated : denial.negated + 6])[:2]}
    return (
        bool(scope)
        and affirmed - LIGHT <= denial.keys
        and len(scope & affirmed) >= min(2, len(affirmed), len(scope)) > 0
    )


def denied_words(denial: Statement) -> list[Word]:
    after = enumerate(denial.said[(start := (denial.negated or 0) + 1) :], start)
    ends = (at for at, word in after if word.text in (";", "because"))
    denied = content(denial.said[: next(ends, denial.asserted)])
    return [word for word in denied if word.key not in LIGHT] or denied


def affirmed_keys(statement: Statement) -> frozenset[str]:
    return frozenset(word.key for word in content(statement.said[: statement.asserted]))


def forms_of(word: Word) -> list[str]:
    """Also as another part of speech, which stemming does not join: "write" and "writer"."""
    return [word.key + ending for ending in (("", "r", "er", "or") if word.kind == "word" else ("",))]
