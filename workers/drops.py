"""Watch the drop folder. Scanning is the guarantee; a bucket's notifications only make it sooner."""

import asyncio
import posixpath
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from temporalio.client import Client
from temporalio.service import RPCError

from ..brain.documents import problems
from ..brain.documents.drops import (
    Settling,
    dropped,
    forget_departed,
    is_being_written,
    mark_refused,
    refusal_of,
    remove_drop,
    submit_drop,
)
from ..brain.documents.limits import Unreadable
from ..brain.store import Entry
from ..brain.vault import Vault
from ..schemas.documents import Submission
from ..schemas.errors import NightclerkError
from .client.ingestion import DOCUMENTS_AT_ONCE, start_ingest
from .client.runs import result_of

FOLDER_SCAN_SECONDS = 1.0
BUCKET_SCAN_SECONDS = 30.0
_PAUSES_AFTER_FAULTS = (10, 60, 600, 3600)  # then the file waits until it changes, or `up` starts again


class DropWatcher:
    def __init__(self, client: Client, vault: Vault) -> None:
        self._client, self._vault = client, vault
        self._settling = Settling()
        self._running: dict[str, asyncio.Task[None]] = {}
        self._handled: dict[str, str] = {}
        """The version of each file that needs nothing more."""
        self._refused: set[str] = set()
        """Those among them that a person may ask us to try again."""
        self._turn = asyncio.Lock()

    async def watch(self) -> None:
        hint, stop, loop = asyncio.Event(), threading.Event(), asyncio.get_running_loop()
        if self._vault.store.root is None:
            arguments = (self._vault, lambda: loop.call_soon_threadsafe(hint.set), stop)
            threading.Thread(target=listen, args=arguments, daemon=True).start()
        try:
            while True:
                hint.clear()
                unsettled = await self.scan()
                pause = FOLDER_SCAN_SECONDS if self._vault.store.root or unsettled else BUCKET_SCAN_SECONDS
                with suppress(TimeoutError):
                    await asyncio.wait_for(hint.wait(), pause)
        finally:
            stop.set()
            for task in self._running.values():
                task.cancel()

    async def scan(self) -> bool:
        """Take up every file that has settled. True if another has yet to."""
        entries = await asyncio.to_thread(dropped, self._vault)
        present = {entry.path for entry in entries}
        await asyncio.to_thread(forget_departed, self._vault, present)
        self._handled = {path: version for path, version in self._handled.items() if path in present}
        self._refused &= present
        for entry in (entry for entry in entries if entry.path in self._refused):
            if not await asyncio.to_thread(refusal_of, self._vault, entry):
                self._refused.discard(entry.path)
                self._handled.pop(entry.path, None)
        settled = self._settling.settled(
            entries, time.monotonic(), self._vault.settings.documents.settle_seconds
        )
        for entry in settled:
            new = entry.path not in self._running and self._handled.get(entry.path) != entry.version
            if new and len(self._running) < DOCUMENTS_AT_ONCE and not is_being_written(self._vault, entry):
                self._running[entry.path] = asyncio.create_task(self._take(entry))
        return len(settled) < len(entries)

    async def idle(self) -> None:
        await asyncio.gather(*self._running.values())

    async def _take(self, entry: Entry) -> None:
        named = Submission(name=posixpath.basename(entry.path), drop=entry.path)
        try:
            for pause in (*_PAUSES_AFTER_FAULTS, None):
                try:
                    await self._ingest(entry)
                    break
                except Unreadable as error:
                    await self._refuse(entry, named, str(error))
                    break
                except (NightclerkError, RPCError) as error:
                    if pause is None:
                        await asyncio.to_thread(
                            problems.report, self._vault, named, f"was not ingested. {error}"
                        )
                    await asyncio.sleep(pause or 0)
            self._handled[entry.path] = entry.version
        finally:
            del self._running[entry.path]

    async def _ingest(self, entry: Entry) -> None:
        async with self._turn:  # one file in memory at a time
            if await asyncio.to_thread(refusal_of, self._vault, entry):
                self._refused.add(entry.path)
                return
            if (submission := await asyncio.to_thread(submit_drop, self._vault, entry)) is None:
                return
        outcome = await result_of(await start_ingest(self._client, self._vault, submission))
        if outcome.note:
            await asyncio.to_thread(remove_drop, self._vault, submission)
        else:
            error, opening = outcome.error or "", problems.line_for(submission, "")
            is_own = error.startswith(opening)  # Else it joined a run of the same bytes.
            cause = error.removeprefix(opening).strip() if is_own else f"cannot be read. {error}"
            await self._refuse(entry, submission, cause)

    async def _refuse(self, entry: Entry, submission: Submission, cause: str) -> None:
        await asyncio.to_thread(problems.report, self._vault, submission, cause)
        await asyncio.to_thread(mark_refused, self._vault, entry, f"It {cause}")
        self._refused.add(entry.path)


def listen(vault: Vault, notify: Callable[[], object], stop: threading.Event) -> None:
    """Call `notify` for each object put under the drop folder. Only MinIO can; elsewhere this gives up quietly."""
    from ..brain.store.s3 import S3Store

    store = vault.store
    assert isinstance(store, S3Store)
    for _ in range(3):
        with (
            suppress(Exception),
            store.minio().listen_bucket_notification(
                bucket_name=store.bucket,
                prefix=f"{store.prefix}{vault.layout.drop}/",
                events=("s3:ObjectCreated:*",),
            ) as events,
        ):
            for _ in events:
                if stop.is_set():
                    return
                notify()
        if stop.wait(BUCKET_SCAN_SECONDS):
            return
