"""The costly steps of an extraction. Each stores its result, and does nothing if that is there already."""

import base64
import binascii
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote_to_bytes, urljoin

from pydantic import BaseModel

from ...schemas.documents import Batch, BatchRead, Extraction, Stage, Survey, batches_of
from ...schemas.errors import Unavailable
from ..base.ids import short_id
from ..base.progress import beat
from ..base.telemetry import measure
from ..vault import Vault
from . import pool_jobs
from .content import Content, Images, Page, Picture
from .formats.links import local_path
from .kinds import Kind
from .limits import MAX_LINKED_PICTURE_BYTES, MAX_LINKED_PICTURES, Unreadable
from .process_pool import ProcessPool
from .workspace import Model, Workspace

_LINKED_PICTURES_SECONDS = 600


class Surveyed(BaseModel):
    kind: Kind
    content: Content


class _Words(BaseModel):
    text: str = ""
    problem: str | None = None


@dataclass(frozen=True)
class Extractor:
    vault: Vault
    extraction: Extraction
    download: Callable[[str, int], bytes] | None = None
    """Fetches the pictures of a page that came from the web."""

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.vault, self.extraction.hash)

    @property
    def is_open(self) -> bool:
        return self.workspace.is_open(self.extraction.edition)

    def survey(self) -> Survey:
        if not self.is_open:
            return Survey(pages=0, has_text=False, unread_figures=0)
        if (surveyed := self._load(Surveyed, "survey.json")) is None:
            submission = self.extraction.submission
            found = ProcessPool().run(pool_jobs.survey, self.workspace.original_on_disk(), submission.name)
            assert found is not None
            kind, content, images = found
            self._keep(images)
            self._follow_links(content)
            self._save(surveyed := Surveyed(kind=kind, content=content), "survey.json")
        self._save(Surveyed(kind=surveyed.kind, content=Content()), "kind.json")
        pages = surveyed.content.pages
        return Survey(
            pages=sum(page.number is not None for page in pages),
            has_text=any(page.has_text for page in pages),
            unread_figures=sum(1 for _ in _unread(surveyed.content)),
        )

    def read_pages(self, batch: Batch) -> BatchRead:
        if not self.is_open:
            return BatchRead()
        if (content := self._load(Content, _file_of(batch))) is None:
            content, path = Content(), self.workspace.original_on_disk()
            for number in range(batch.first, batch.last + 1):
                try:
                    read, images = ProcessPool().run(pool_jobs.read_page, path, self.kind.format, number)
                except Unreadable as error:
                    read, images = Content(pages=[Page(number=number, problem=str(error))]), {}
                self._keep(images)
                content.pages += read.pages
                content.title, content.authors = content.title or read.title, content.authors or read.authors
            self._save(content, _file_of(batch))
            measure("nightclerk.pages.ingested", len(content.pages), {"nightclerk.vault": self.vault.id})
        return BatchRead(
            scanned=any(page.scanned for page in content.pages),
            unread_figures=sum(1 for _ in _unread(content)),
        )

    def read_figures(self, batch: Batch | None) -> None:
        """OCR the figures on some pages, or with None those of a format that has no pages."""
        if not self.is_open:
            return
        content = (
            self._need(Content, _file_of(batch)) if batch else self._need(Surveyed, "survey.json").content
        )
        for picture in _unread(content):
            if self._load(_Words, _words_file(picture)) is None:
                try:
                    words = _Words(
                        text=ProcessPool().run(
                            pool_jobs.read_figure, self.image(picture.image), picture.read_boxes
                        )
                    )
                except Unreadable as error:
                    words = _Words(problem=str(error))
                self._save(words, _words_file(picture))

    @cached_property
    def kind(self) -> Kind:
        return self._need(Surveyed, "kind.json").kind

    def content(self, stage: Stage) -> Content:
        """All that has been read by this stage."""
        content = self._need(Surveyed, "survey.json").content
        content.warnings += filter(None, [self.kind.warning])
        if listing := self.extraction.submission.listing:
            content.title, content.authors = (
                listing.title or content.title,
                listing.authors or content.authors,
            )
            content.paper = listing.paper.filled_from(content.paper)
            content.warnings += filter(None, [listing.warning])
        if stage == "skimmed":
            return content
        for batch in batches_of(sum(page.number is not None for page in content.pages)):
            read = self._need(Content, _file_of(batch))
            content.title, content.authors = content.title or read.title, content.authors or read.authors
            for number, page in enumerate(read.pages, batch.first):
                if page.problem:  # the text layer is better than nothing
                    page.parts = content.pages[number - 1].parts
                content.pages[number - 1] = page
            beat()
        for picture in _unread(content) if stage == "complete" else ():
            words = self._need(_Words, _words_file(picture))
            picture.add_words(words.text)
            if words.problem:
                content.warnings.append(
                    f"The words in {picture.label or 'a picture'} are missing: it {words.problem}"
                )
            beat()
        return content

    def image(self, name: str) -> bytes:
        if (data := self.vault.store.read(self.workspace.path(self.extraction.edition, name))) is None:
            raise self._lost()
        return data

    def _follow_links(self, content: Content) -> None:
        deadline, missing = time.monotonic() + _LINKED_PICTURES_SECONDS, 0
        linked = [picture for page in content.pages for picture in page.pictures if picture.links]
        for index, picture in enumerate(linked):
            within_limits = index < MAX_LINKED_PICTURES and time.monotonic() < deadline
            panels = [data for link in picture.links if within_limits and (data := self._linked(link))]
            picture.links, found = [], False
            with suppress(Unreadable):
                if panels:
                    self._keep(images := ProcessPool().run(pool_jobs.join_panels, panels))
                    picture.image, found = next(iter(images), ""), True
            if not found:
                missing, picture.caption = missing + 1, f"[Not read: a linked picture] {picture.caption}"
        if missing:
            advice = (
                " To try them again, ingest it with --again."
                if self.extraction.submission.url
                else " Pictures on the web are fetched only when you ingest the URL."
            )
            content.warnings.append(
                f"Linked pictures that are not in the note: {missing} of {len(linked)}.{advice}"
            )

    def _linked(self, link: str) -> bytes | None:
        beat()
        with suppress(binascii.Error, ValueError, Unreadable, Unavailable):
            if link.startswith("data:"):
                header, _, body = link.partition(",")
                return base64.b64decode(body) if header.endswith(";base64") else unquote_to_bytes(body)
            if (url := self.extraction.submission.url) and self.download:
                return self.download(urljoin(url, link), MAX_LINKED_PICTURE_BYTES)
        return self.vault.store.read(self.workspace.linked_path(path)) if (path := local_path(link)) else None

    def _keep(self, images: Images) -> None:
        for name, data in images.items() if images and self.is_open else ():
            self.vault.store.create(self.workspace.path(self.extraction.edition, name), data)

    def _save(self, value: BaseModel, name: str) -> None:
        if self.is_open:
            self.workspace.save(value, self.extraction.edition, name)

    def _load(self, kind: type[Model], name: str) -> Model | None:
        return self.workspace.load(kind, self.extraction.edition, name)

    def _need(self, kind: type[Model], name: str) -> Model:
        if (value := self._load(kind, name)) is None:
            raise self._lost()
        return value

    def _lost(self) -> Unavailable:
        return Unavailable("Part of the work on it was deleted meanwhile.")


def _unread(content: Content) -> Iterator[Picture]:
    return (
        picture for page in content.pages for picture in page.pictures if picture.unread and picture.image
    )


def _file_of(batch: Batch) -> str:
    return f"pages-{batch.first}-{batch.last}.json"


def _words_file(picture: Picture) -> str:
    return f"words-{short_id(picture.image, str(picture.read_boxes))}.json"
