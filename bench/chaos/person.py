"""A person who edits pages, types into the inbox and drops files, with none of nightclerk's code."""

import asyncio
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.brain.documents.making import PROSE, text_pdf

from .checker import Sent
from .sentences import sentence

_FAILURES = (OSError, BotoCoreError, ClientError)
_SHARED = (
    "Notes/Model/Billing.md",
    "Notes/Model/Storage.md",
    "Notes/Team/Ledger.md",
    "State/Worklist.md",
    "Home.md",
)


class Folder:
    def __init__(self, location):
        self._root = Path(location)

    def append(self, name, data):
        with open(os.open(self._root / name, os.O_WRONLY | os.O_APPEND), "ab") as file:
            file.write(data)

    def save(self, name, data):
        """As an editor does: beside the file, and then over it."""
        (path := self._root / name).parent.mkdir(exist_ok=True)
        (temporary := path.with_name(f".{path.name}.swp")).write_bytes(data)
        temporary.replace(path)

    def names(self, folder):
        return [name for name in os.listdir(self._root / folder) if name[0] != "."]


class Bucket:
    def __init__(self, location):
        self._bucket, _, self._prefix = location.removeprefix("s3://").partition("/")
        self._client = boto3.Session().client("s3", config=Config(retries={"total_max_attempts": 1}))

    def append(self, name, data):
        found = self._client.get_object(**self._at(name))
        self._client.put_object(**self._at(name), Body=found["Body"].read() + data, IfMatch=found["ETag"])

    def save(self, name, data):
        self._client.put_object(**self._at(name), Body=data)

    def names(self, folder):
        listed = self._client.list_objects_v2(Bucket=self._bucket, Prefix=f"{self._prefix}/{folder}/")
        return [item["Key"] for item in listed.get("Contents", ())]

    def _at(self, name):
        return {"Bucket": self._bucket, "Key": f"{self._prefix}/{name}"}


class Person:
    def __init__(self, location, record):
        self.files = (Bucket if location.startswith("s3://") else Folder)(location)
        self.record = record

    async def edit(self, random, pace):
        """Mostly the pages that the night is writing too."""
        diary = ""
        async for _ in pace.turns(random, 0.05, 0.4):
            page = random.choice((*_SHARED, time.strftime("Stream/%Y/%Y-%m-%d.md"), "Notes/Diary.md"))
            self.record.hand_edits.append(edit := Sent(sentence(random), page))
            line = f"\n{edit.text}\n"
            diary += line if page == "Notes/Diary.md" else ""
            write, data = (self.files.save, diary) if page == "Notes/Diary.md" else (self.files.append, line)
            edit.acknowledged = await _saved(write, page, data.encode())

    async def type_captures(self, random, pace):
        async for _ in pace.turns(random, 1, 5):
            self.record.captures.append(sent := Sent(sentence(random), "inbox file"))
            name = f"Inbox/Typed {len(self.record.captures)}.md"
            sent.acknowledged = await _saved(self.files.save, name, sent.text.encode())

    async def drop(self, random, pace):
        async for _ in pace.turns(random, 4, 10):
            text, number = f"{sentence(random)} {PROSE}", len(self.record.originals)
            page = f"<html><title>Report {number}</title><body><p>{text}</p></body></html>"
            name, data = (
                (f"Report {number}.html", page.encode())
                if number % 3 == 2
                else (f"Report {number}.pdf", text_pdf(text))
            )
            while not await _saved(self.files.save, f"Drop/{name}", data):
                await asyncio.sleep(0.5)
            self.record.originals[name] = hashlib.sha256(data).hexdigest()


async def _saved(write, name, data):
    with suppress(*_FAILURES):
        await asyncio.to_thread(write, name, data)
        return time.time()
