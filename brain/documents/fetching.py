"""Fetch a URL within limits of time, size and redirects, and only from public addresses unless told otherwise."""

import asyncio
import ipaddress
import posixpath
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import httpx

from ...schemas.errors import Unavailable
from .addresses import without_secrets
from .limits import MAX_BYTES, MEGABYTE, Unreadable

MAX_REDIRECTS = 8
_TRIES_WHEN_BUSY = 4
_LONGEST_WAIT = 30  # seconds
_CARRY_IPV4 = tuple(map(ipaddress.ip_network, ("64:ff9b::/96", "::/96")))
_EXTENSIONS = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "application/pdf": ".pdf",
}


class Fetched(NamedTuple):
    url: str
    """After any redirects."""
    name: str
    data: bytes


def look_up(host: str) -> list[str]:
    return list(
        dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    )


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in network for network in _CARRY_IPV4):
            return is_public(str(ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)))
        if inner := ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(inner))
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


@dataclass(frozen=True)
class Fetcher:
    seconds: float
    allowed: Callable[[str], bool] = is_public
    resolve: Callable[[str], list[str]] = look_up

    def get(self, url: str, most_bytes: int = MAX_BYTES, accept: str = "*/*") -> Fetched:
        """Download a URL. Raises `Unreadable` where asking again cannot help, and `Unavailable` where it may."""
        try:
            return asyncio.run(asyncio.wait_for(self._follow(_parsed(url), most_bytes, accept), self.seconds))
        except (TimeoutError, httpx.TimeoutException) as error:
            raise Unreadable(
                f"timed out after {self.seconds:g} seconds. Try later, or raise documents.fetch_seconds."
            ) from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            raise Unavailable(
                f"could not be fetched ({str(error) or 'the connection failed'}). Check the address and the network."
            ) from error

    async def _follow(self, url: httpx.URL, most_bytes: int, accept: str) -> Fetched:
        for _ in range(MAX_REDIRECTS + 1):
            # A new client for each hop, and no proxy: the address that was checked is the one that is used.
            async with httpx.AsyncClient(
                verify=ssl.create_default_context(), trust_env=False, timeout=httpx.Timeout(None, connect=10)
            ) as client:
                response = await self._open(client, url, accept)
                for attempt in range(1, _TRIES_WHEN_BUSY):
                    if (wait := _wait_asked(response, attempt)) is None or wait > min(
                        _LONGEST_WAIT, self.seconds / 4
                    ):
                        break
                    await response.aclose()
                    await asyncio.sleep(wait)
                    response = await self._open(client, url, accept)
                if not response.has_redirect_location:
                    return Fetched(
                        without_secrets(str(url)),
                        _name(url, response),
                        await _body(response, most_bytes),
                    )
                url = _parsed(str(url.join(response.headers["location"])))
        raise Unreadable(
            f"redirects more than {MAX_REDIRECTS} times. Save the page from a browser, and ingest the file."
        )

    async def _open(self, client: httpx.AsyncClient, url: httpx.URL, accept: str) -> httpx.Response:
        host = url.raw_host.decode("ascii")
        addresses = await asyncio.to_thread(self.resolve, host)
        if not all(map(self.allowed, addresses)):
            raise Unreadable(
                f"leads to a private address ({url.host}). Set documents.allow_private_addresses to allow it."
            )
        headers = {"Host": url.netloc.decode("ascii"), "User-Agent": "nightclerk", "Accept-Encoding": "gzip"}
        headers["Accept"] = accept
        failure: Exception = httpx.ConnectError("the name has no address")
        for address in addresses:
            request = client.build_request(
                "GET", url.copy_with(host=address), headers=headers, extensions={"sni_hostname": host}
            )
            try:
                return await client.send(request, stream=True)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure


def _wait_asked(response: httpx.Response, attempt: int) -> float | None:
    """Seconds, if the server said to come back later."""
    stated = response.headers.get("retry-after", "").strip()
    if response.status_code != 429 and not (response.status_code == 503 and stated):
        return None
    return int(stated) if stated.isdecimal() else 2**attempt


def _parsed(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, ValueError) as error:
        raise Unreadable("is not a valid URL. Check its spelling.") from error
    if address.scheme not in ("http", "https") or not address.host:
        raise Unreadable("does not lead to an http or https address. Download the file, and ingest that.")
    return address


async def _body(response: httpx.Response, most_bytes: int) -> bytes:
    if (status := response.status_code) in (408, 429) or status >= 500:
        raise Unavailable(f"could not be fetched: the server answered HTTP {status}. Try later.")
    if not response.is_success:
        raise Unreadable(f"could not be fetched: the server answered HTTP {status}. Check the address.")
    too_large = Unreadable(f"is too large: the limit is {most_bytes / MEGABYTE:g} MB.")
    stated = response.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > most_bytes:
        raise too_large
    if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity", "deflate"):
        raise Unreadable("came in a compression that was not asked for. Download the file, and ingest that.")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > most_bytes:
            raise too_large
    return bytes(data)


def _name(url: httpx.URL, response: httpx.Response) -> str:
    name = posixpath.basename(url.path.rstrip("/")) or url.host
    extension = _EXTENSIONS.get(
        response.headers.get("content-type", "").partition(";")[0].strip().lower(), ""
    )
    if extension == ".html" and name.lower().endswith(".pdf"):
        return name  # a sign-in page in place of the paper is then refused as mislabelled
    return name if name.lower().endswith(extension) else name + extension
