"""Which words elsewhere count as a forgotten capture's."""

from nightclerk.brain.forget.traces import GAP, Traces

EXCHANGE = (
    "I left it in the stream for you, and changed README.md. The vault code is zx81-4471. "
    + "Marta leaves in June, so plan around that. " * 10
)


def test_an_exchange_leaves_everyday_phrases_and_file_names_elsewhere_alone():
    lines = ["Leave 3 captures in the stream", "Edit README.md"]

    assert [Traces(EXCHANGE, []).blanked(line) for line in lines] == lines


def test_what_is_its_own_is_still_blanked():
    assert Traces(EXCHANGE, []).blanked("Marta leaves in June; code zx81-4471") == f"{GAP}; code {GAP}"
