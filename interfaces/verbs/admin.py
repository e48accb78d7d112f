"""Looking after the vault itself."""

from typing import TYPE_CHECKING

from ...brain.vault import Vault, health
from ...brain.vault.captures import inbox
from ...brain.vault.home import is_home, take_home
from ...brain.vault.vault import find_location
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.vault import Diagnosis, Home, Initialised, Status, Transferred, Trust


class AdminVerbs(Verbs):
    def init(self, *, timezone: str | None = None) -> "Initialised":
        """Make the vault, or adopt a folder of notes. It only adds files, and can be repeated."""
        from ...brain.admin.initialise import initialise

        return initialise(find_location(self._location), timezone=timezone)

    def status(self, *, dismiss: bool = False) -> "Status":
        """What is waiting, and what is overdue or has failed. `dismiss` first clears the reported failures."""
        from ...brain.admin.metrics import review_count
        from ...schemas.vault import Status
        from ...workers.client.up_address import addresses

        vault = self._vault
        if dismiss:
            health.dismiss_all(vault)
        unfiled, running = inbox.entries(vault), addresses(vault)
        return Status(
            vault=vault.location,
            inbox=len(unfiled),
            review=review_count(vault),
            overdue=health.overdue(vault, unfiled),
            outbox=len(inbox.in_outbox(vault)),
            home=is_home(vault),
            running=running is not None,
            addresses=running,
            last_night=health.last_success(vault, "night"),
        )

    def doctor(self, *, deep: bool = False) -> "Diagnosis":
        """Check the set-up. `deep` also checks the log, images, stream and index against the store."""
        from ...brain.admin.verification import verify
        from ...schemas.vault import Diagnosis
        from ...workers.doctor import examine, guarded
        from ..connect.checks import connection_checks

        checks = guarded("vault", lambda: examine(self._vault))
        if "_vault" in vars(self):
            checks += guarded("clients", lambda: connection_checks(self._vault))
            checks += guarded("history", lambda: verify(self._vault)) if deep else []
        return Diagnosis(ok=all(check.status != "problem" for check in checks), checks=checks)

    def home(self, *, take: bool = False) -> "Home":
        """Whether this machine is the one that commits. `take` makes it so, after the old one has died."""
        from ...brain.vault.changes.commit import recover
        from ...schemas.vault import Home

        if take:
            take_home(self._vault)
            recover(self._vault)
        return Home(home=is_home(self._vault))

    def trust(self, *, agree: bool = False, revoke: bool = False) -> "Trust":
        """The programs, addresses and models that the vault asks for. `agree` allows them on this machine."""
        from ...brain.admin.agreement import review_trust

        return review_trust(self._vault, agree=agree, revoke=revoke)

    def export(self, destination: str) -> "Transferred":
        """Copy the vault and its history to an empty folder or S3 prefix, and verify the copy."""
        from ...brain.admin.transfer import transfer

        return transfer(self._vault, str(destination))

    def import_from(self, source: str) -> "Transferred":
        """Fill this vault's place, which must be empty, with a verified copy of the vault at `source`."""
        from ...brain.admin.transfer import transfer

        return transfer(Vault.open(str(source)), find_location(self._location))
