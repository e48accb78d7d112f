"""The steps of `Ingest`. Results are stored by hash and every change has an id, so each may run twice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from temporalio import activity

from ..brain.base.progress import while_beating
from ..brain.documents import annotating, lifecycle, publishing
from ..brain.documents.addresses import whole_address
from ..brain.documents.extract import Extractor
from ..brain.documents.limits import check_size
from ..brain.documents.workspace import Workspace
from ..brain.vault import Vault
from ..schemas.documents import (
    BatchRead,
    Described,
    Extraction,
    Figures,
    GivenUp,
    IngestEnding,
    IngestOutcome,
    Pages,
    Publication,
    Refused,
    Submission,
    Survey,
)

if TYPE_CHECKING:
    from ..brain.documents.fetching import Fetcher


@dataclass(frozen=True)
class IngestActivities:
    vault: Vault

    @activity.defn
    def fetch_document(self, submission: Submission) -> Submission:
        """Download a URL. The bytes are stored by hash, so a repeat stores the same file or a newer document."""
        from ..brain.documents.paper_services import PaperServices

        address = whole_address(self.vault, submission)
        fetched, listing = while_beating(lambda: PaperServices(self._fetcher()).document(address))
        check_size(len(fetched.data))
        found = {"name": fetched.name, "url": fetched.url, "listing": listing}
        return submission.model_copy(
            update=found | {"hash": Workspace.holding(self.vault, fetched.data).hash}
        )

    @activity.defn
    def begin_ingest(self, submission: Submission) -> Extraction:
        return lifecycle.admit(self.vault, submission, request=activity.info().workflow_run_id or "")

    @activity.defn
    def survey_document(self, extraction: Extraction) -> Survey:
        return self._extractor(extraction).survey()

    @activity.defn
    def read_pages(self, pages: Pages) -> BatchRead:
        return self._extractor(pages.extraction).read_pages(pages.batch)

    @activity.defn
    def read_figures(self, figures: Figures) -> None:
        self._extractor(figures.extraction).read_figures(figures.batch)

    @activity.defn
    def publish_source(self, publication: Publication) -> None:
        publishing.publish(self._extractor(publication.extraction), publication.stage)
        if publication.stage == "complete":
            lifecycle.close(self.vault, publication.extraction)

    @activity.defn
    def describe_figures(self, extraction: Extraction) -> Described:
        """Ask the model about each figure. An answer is stored by its image's hash, so none is paid for twice."""
        return annotating.describe_figures(self.vault, extraction)

    @activity.defn
    def annotate_source(self, extraction: Extraction) -> None:
        annotating.annotate(self.vault, extraction)

    @activity.defn
    def end_ingest(self, ending: IngestEnding) -> IngestOutcome:
        return lifecycle.finish(self.vault, ending.extraction, ending.waiting)

    @activity.defn
    def refuse_document(self, refused: Refused) -> IngestOutcome:
        return lifecycle.refuse(self.vault, refused.extraction, refused.cause)

    @activity.defn
    def give_up_document(self, given_up: GivenUp) -> IngestOutcome:
        return lifecycle.give_up(self.vault, given_up.submission, given_up.cause)

    def _extractor(self, extraction: Extraction) -> Extractor:
        def download(url: str, most_bytes: int) -> bytes:
            return while_beating(lambda: self._fetcher().get(url, most_bytes).data)

        return Extractor(self.vault, extraction, download)

    def _fetcher(self) -> "Fetcher":
        from ..brain.documents.fetching import Fetcher, is_public

        settings = self.vault.settings.documents
        return Fetcher(
            settings.fetch_seconds, lambda address: settings.allow_private_addresses or is_public(address)
        )
