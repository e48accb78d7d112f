"""Run a server that has no authentication, and let only this account and no web page reach it.

    python gate.py '[[port, server's port, "tcp" | "http"], …]' PROGRAM ARGUMENT…

Temporal's development server opens seven ports to every local account, and has no option to guard them. So where
Linux allows it, the server gets a network of its own. The gate keeps its listening sockets in the machine's network,
and passes on the connections that it accepts. This file is run by itself, so it imports only the standard library.
"""

import ctypes
import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

NOT_ENCLOSED = (
    "This system gives it no network of its own, so another account here that finds its inner ports can use it. "
    "On a shared machine, set TEMPORAL_ADDRESS to a server that asks for a key."
)

_HOST = "127.0.0.1"
_LOOPBACK = re.compile(
    r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?"
)  # A tunnel may change the port.
_NEW_USER_AND_NETWORK = 0x10000000 | 0x40000000
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1
_LARGEST_HEAD = 1 << 20
_REFUSAL = (
    b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nOnly this account may ask, and from no other site.\n"
)


def is_loopback_host(host: str | None) -> bool:
    return bool(_LOOPBACK.fullmatch(host or ""))


def is_from_another_site(method: str, headers: Mapping[str, str]) -> bool:
    """Whether another site sent the request.

    Another port of this machine is another site. Following a link from one is allowed.
    """
    host, origin, site = (headers.get(name) for name in ("host", "origin", "sec-fetch-site"))
    # Where no referrer is sent, a browser gives a page's own forms the origin "null".
    own_origin = origin in (None, f"http://{host}") or (origin == "null" and site == "same-origin")
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return not (own_origin and (site in (None, "none", "same-origin") or followed_link))


def can_enclose() -> bool:
    """Whether this system lets an ordinary account make a network."""
    return subprocess.run([sys.executable, "-I", "-S", __file__], check=False).returncode == 0


class _Accounts:
    """Who is at the other end of a connection. Linux lists that; elsewhere nothing does."""

    def __init__(self) -> None:
        # A table that is open goes on showing the network that it was opened in.
        paths = (path for path in ("/proc/self/net/tcp", "/proc/self/net/tcp6") if os.path.exists(path))
        self._tables = [open(path, "rb", buffering=0) for path in paths]  # noqa: SIM115
        self._turn = threading.Lock()

    def is_ours(self, connection: socket.socket) -> bool:
        """Root counts, since it can read the files anyway."""
        if not self._tables:
            return True
        theirs, ours = (
            b"%08X:%04X" % (int.from_bytes(socket.inet_aton(host), sys.byteorder), port)
            for host, port in (connection.getpeername(), connection.getsockname())
        )
        row = re.compile(
            theirs + rb" \w*" + ours + rb"(?: +\S+){4} +(\d+) +\S+ +[1-9]"
        )  # Not one that is closed.
        with self._turn:
            for table in self._tables * 3:  # A listing can skip a row while others come and go.
                table.seek(0)
                if found := row.search(table.readall()):
                    return int(found[1]) in (0, os.geteuid())
        return False


def main(routes: list[tuple[int, int, str]], command: list[str]) -> int:
    listeners = [_bound(port) for port, _, _ in routes]
    accounts = _Accounts()
    if _encloses_in_a_child():
        _enclose()
    server = subprocess.Popen(command)
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    for listener, (_, port, kind) in zip(listeners, routes, strict=True):
        threading.Thread(target=_serve, args=(listener, port, kind, accounts), daemon=True).start()
    return server.wait()


def _encloses_in_a_child() -> bool:
    """Whether a network can be made. A child tries it, since a try that fails halfway cannot be taken back."""
    if sys.platform != "linux":
        return False
    if (child := os.fork()) == 0:
        try:
            _enclose()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _enclose() -> None:
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_USER_AND_NETWORK):
        raise OSError(ctypes.get_errno(), "unshare failed")
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def _bound(port: int) -> socket.socket:
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((_HOST, port))
    return listener


def _serve(listener: socket.socket, port: int, kind: str, accounts: _Accounts) -> None:
    while not _listens(port):  # Until then a caller is refused at once, as the server itself would.
        time.sleep(0.02)
    try:
        listener.listen(1024)
    except OSError as error:  # Another program took the port meanwhile.
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    while True:
        try:
            threading.Thread(
                target=_admit, args=(listener.accept()[0], port, kind, accounts), daemon=True
            ).start()
        except (OSError, RuntimeError):  # Out of descriptors or threads, for now.
            time.sleep(0.1)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _admit(caller: socket.socket, port: int, kind: str, accounts: _Accounts) -> None:
    with caller, suppress(OSError):
        ours = accounts.is_ours(caller)
        opening = _checked_request(caller) if kind == "http" else b""
        if not ours or opening is None:
            caller.sendall(_REFUSAL)
            return
        with socket.create_connection((_HOST, port)) as server:
            for end in (caller, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.sendall(opening)
            threading.Thread(target=_copy, args=(caller, server), daemon=True).start()
            _copy(server, caller)
            caller.shutdown(socket.SHUT_RD)  # That ends the other thread.


def _checked_request(caller: socket.socket) -> bytes | None:
    """What has arrived of a request that may pass. It is made the connection's last, so that each is checked."""
    data = b""
    caller.settimeout(60)
    while b"\r\n\r\n" not in data:
        if not (more := caller.recv(65536)) or len(data) > _LARGEST_HEAD:
            return None
        data += more
    caller.settimeout(None)
    head, _, body = data.partition(b"\r\n\r\n")
    first, *lines = head.decode("latin-1").split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if not is_loopback_host(headers.get("host")) or is_from_another_site(first.partition(" ")[0], headers):
        return None
    kept = (line for line in lines if not line.lower().startswith("connection:"))
    return "\r\n".join([first, *kept, "Connection: close", "", ""]).encode("latin-1") + body


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(1 << 18):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2:]) if sys.argv[1:] else not _encloses_in_a_child())
