"""Every connection here goes to a server that the test started. Other addresses are only ever judged, as text."""

import gzip
import time

import pytest

from nightclerk.brain.documents.fetching import MAX_REDIRECTS, Fetcher, is_public
from nightclerk.brain.documents.limits import Unreadable
from nightclerk.schemas.errors import Unavailable
from tests.brain.documents.website import Website


def fetcher(site, seconds=30):
    """Every name leads to our server, and no other address is allowed."""
    return Fetcher(seconds, allowed=lambda address: address == site.address, resolve=lambda _: [site.address])


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "192.168.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fe80::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_private_addresses_are_recognised_in_every_spelling(address):
    assert not is_public(address)


def test_public_addresses_are_recognised():
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


def test_a_name_that_leads_to_a_private_address_is_never_contacted(site):
    site.serve("/", "private")

    with pytest.raises(Unreadable, match="private address"):
        Fetcher(30, resolve=lambda _: [site.address]).get(site.url("/", "papers.test"))

    assert site.requests == []


def test_a_redirect_is_checked_like_the_first_address(site):
    inner = Website("127.0.0.2")
    try:
        site.serve("/", status=302, Location=inner.url("/", "inner.test"))
        addresses = {"papers.test": [site.address], "inner.test": [inner.address]}
        guarded = Fetcher(30, allowed=lambda address: address == site.address, resolve=addresses.__getitem__)

        with pytest.raises(Unreadable, match="private address"):
            guarded.get(site.url("/", "papers.test"))

        assert (len(site.requests), inner.requests) == (1, [])
    finally:
        inner.stop()


def test_the_address_that_was_checked_is_the_one_that_is_used(site):
    site.serve("/old", status=301, Location="/new")
    site.serve("/new", "moved")

    fetched = fetcher(site).get(site.url("/old", "papers.test"))

    assert (fetched.url, fetched.data) == (
        site.url("/new", "papers.test"),
        b"moved",
    )
    assert site.requests == [("papers.test", "/old"), ("papers.test", "/new")]


def test_redirects_are_limited_in_number_and_scheme(site):
    with pytest.raises(Unreadable, match="redirects more than"):
        fetcher(site).get(site.serve("/loop", status=302, Location="/loop"))
    assert len(site.requests) == MAX_REDIRECTS + 1

    with pytest.raises(Unreadable, match="http or https"):
        fetcher(site).get(site.serve("/out", status=302, Location="file:///no-such-file"))


@pytest.mark.parametrize(
    "headers",
    [{"Content_Length": "900000"}, {}, {"Content_Encoding": "gzip"}],
    ids=["stated", "unstated", "packed"],
)
def test_size_is_limited(site, headers):
    body = b"a" * 900_000
    url = site.serve("/big", gzip.compress(body) if "Content_Encoding" in headers else body, **headers)

    with pytest.raises(Unreadable, match="too large"):
        fetcher(site).get(url, most_bytes=100_000)


def test_a_server_that_trickles_for_ever_is_given_up(site):
    def trickle():
        while True:
            time.sleep(0.05)
            yield b"a"

    with pytest.raises(Unreadable, match="timed out"):
        fetcher(site, seconds=0.5).get(site.serve("/slow", trickle))


def test_a_missing_page_is_final_and_a_busy_server_is_not(site):
    with pytest.raises(Unreadable, match="HTTP 404"):
        fetcher(site).get(site.url("/gone"))
    with pytest.raises(Unavailable, match="HTTP 503"):
        fetcher(site).get(site.serve("/busy", status=503))


def test_a_server_that_says_later_is_asked_again(site):
    def then_serve():
        site.serve("/plot.png", b"the picture")
        yield b""

    url = site.serve("/plot.png", then_serve, status=429, Retry_After="1")

    assert fetcher(site).get(url).data == b"the picture"
