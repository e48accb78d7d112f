import pytest

from nightclerk.brain.text.claims import changes_value, clash, find_clashes
from nightclerk.brain.text.sentences import sentences
from tests.support import updates
from tests.support.data import shared


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("The staging database runs on port 5432.", "The staging database runs on port 6543.", "value"),
        ("The staging database runs on port 5432.", "The staging database moved to port 6543.", "value"),
        (
            "The rate limit is 40 requests a minute.",
            "The rate limit was raised from 40 to 90 requests a minute.",
            "value",
        ),
        ("Invoices go out on Mondays.", "Invoices now go out on Fridays.", "value"),
        (
            "The billing API allows 40 requests a minute.",
            "The billing API allows 100 requests a minute.",
            "value",
        ),
        ("We use Postgres for billing.", "We use MySQL for billing.", "value"),
        ("The owner of the exporter is Platform.", "The owner of the exporter is Payments.", "value"),
        ("Branch protection is enabled.", "Branch protection is disabled.", "value"),
        ("The exporter supports Parquet.", "The exporter doesn't support Parquet.", "negation"),
        ("The cache is shared.", "The cache is no longer shared.", "negation"),
        ("On May 3, 1990, Norvik was founded.", "Norvik, founded in May 1991, is a maker of pumps.", "value"),
        ("Norvik is the largest supplier we have.", "Norvik is our smallest supplier by volume.", "value"),
        ("Solaris is a novel.", "Solaris (1972) is a Soviet film.", "value"),
        (
            "- The queue holds 500 jobs [[Stream/2026/2026-03-04#^k7f3|4 Mar]]",
            "The queue holds 900 jobs.",
            "value",
        ),
    ],
)
def test_a_disagreement_is_found_in_either_order(old, new, kind):
    assert clash(old, new) == (kind, old, new)
    assert clash(new, old) == (kind, new, old)
    assert [pair[:2] for pair in find_clashes([old, "Lunch is at noon.", new])] == [(0, 2)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The staging database runs on port 5432.", "The billing database runs on port 6543."),
        ("Worker 1 runs on port 8001.", "Worker 2 runs on port 8002."),
        ("In 2020, revenue was 5 million.", "In 2021, revenue was 6 million."),
        ("The queue holds 1,000 jobs.", "The queue holds 1000 jobs."),
        ("The exporter supports Parquet.", "The exporter supports Avro."),
        ("The exporter supports Parquet.", "The exporter does not support Avro."),
        ("We use Postgres.", "We use Redis."),
        ("I ran 5 km.", "I ran 7 km."),
        ("Postgres is a database.", "Postgres is a tool."),
        ("The build is slow.", "The build is flaky."),
        ("If the queue holds 500 jobs, page someone.", "The queue holds 900 jobs."),
        ("It runs on port 80.", "It runs on port 443."),
        ("Is the cache shared?", "The cache is not shared."),
        ("The cluster has 3 nodes.", "The cluster has 12 disks."),
        ("The cache is not shared.", "The cache is never shared."),
    ],
)
def test_statements_that_can_both_be_true_are_left(one, other):
    assert not changes_value(one, other)
    assert not changes_value(other, one)


@pytest.mark.parametrize(
    "pair", [("Timeout: 30s", "Timeout: 45s"), ("Solaris was released in 1972.", "It was released in 2002.")]
)
def test_a_statement_that_leans_on_its_note_clashes_only_as_a_pair(pair):
    assert clash(*pair)
    assert find_clashes(pair) == []


def test_sentences_do_not_end_inside_links_or_abbreviations():
    text = "See [[v2. Notes]], e.g. Tuesday. Then stop.\nNext line"
    assert sentences(text) == ["See [[v2. Notes]], e.g. Tuesday.", "Then stop.", "Next line"]


def test_the_labelled_pairs_and_the_changed_facts():
    shared("updates")
    precision, recall = updates.precision_and_recall(updates.labelled_pairs(), clash)
    facts, changed = updates.changed_facts()
    found = {pair[:2] for pair in find_clashes(facts)}
    assert precision >= 0.85
    assert recall >= 0.20
    assert len(found & changed) >= 0.8 * len(changed)
