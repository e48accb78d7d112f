"""The real server, on a loop of its own, and a client that holds its token."""

import re
from contextlib import contextmanager

import httpx
import lxml.html
from anyio.from_thread import start_blocking_portal

from nightclerk.interfaces.web.server import serving

TEMPORAL_UI = "http://127.0.0.1:8233"
_PLAIN = {"trust_env": False, "verify": False}  # There is no TLS here, and loading certificates is slow.


class Site:
    def __init__(self, address):
        self.address = address
        self.origin, self.token = address.split("/?token=")
        self.client = httpx.Client(base_url=self.origin, follow_redirects=True, timeout=120, **_PLAIN)
        self.client.get(f"/static/moon.svg?token={self.token}")
        [cookie] = self.client.cookies.jar
        self.client.base_url = self.base = self.origin + cookie.path

    def page(self, route, status=200, **query):
        return parsed(self.client.get(route, params=query or None), status)

    def submit(self, route, status=200, files=None, **fields):
        return parsed(self.client.post(route, data=fields, files=files), status)

    def without_cookies(self, route, method="GET", **options):
        return httpx.request(method, self.origin + route, **_PLAIN, **options)


def parsed(response, status=200):
    assert response.status_code == status, response.text
    return lxml.html.fromstring(
        re.sub(r'="/~[\w-]+', '="', response.text)
    )  # Addresses are compared as routes.


def words(element, path="."):
    return " ".join(" ".join(found.text_content() for found in element.xpath(path)).split())


@contextmanager
def served(vault):
    server = serving(vault, {"temporal_ui": TEMPORAL_UI})
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(server) as address:
        site = Site(address)
        yield site
        site.client.close()
