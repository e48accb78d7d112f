"""The project that a conversation belonged to, as the hooks would have named it, even where its folder is gone."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..base.ids import short_id
from ..vault import Vault
from ..vault.agent_options import agent_options
from ..vault.ignored_projects import enclosing, has_ignore_file, is_listed
from ..vault.projects import name_of_gone, project_name
from ..vault.repositories import Repository, find_repository, remote_name

_LOOKED_AT = 20
_BYTES_LOOKED_AT = 2_000_000


class Place(NamedTuple):
    project: str | None
    root: str | None


class Places:
    def __init__(
        self,
        vault: Vault,
        seen: Callable[[], Mapping[str, list[str]]],
        gone: dict[str, str],
        *,
        register: bool,
    ) -> None:
        """`seen` gives each folder that a source names, with its transcripts. `gone` keeps names between runs."""
        self._vault, self._seen, self._gone, self._register = vault, cache(seen), gone, register
        self._ignored = agent_options(vault).ignore_projects
        self.of = cache(self._of)

    def _of(self, folder: str, remote: str = "", given: str | None = None) -> Place | None:
        """None where it is ignored. A project that is `given` takes the place of the folder's own."""
        if given in self._ignored:
            return None
        if not folder:
            return Place(given, None)
        repository, missing = find_repository(folder), list[str]()
        # A home folder that keeps its dot files in git is not where a deleted repository belonged.
        if not os.path.isdir(folder) and (not repository or repository.root == os.path.expanduser("~")):
            missing = [above for above in enclosing(folder) if not os.path.isdir(above)]
            repository = self._former(missing, remote_name(remote)) if missing else None
        if has_ignore_file(folder, repository) or is_listed(self._ignored, folder, repository):
            return None
        if any(os.path.basename(above) in self._ignored for above in missing):
            return None
        if repository is None:
            return Place(given, None)
        if missing and not repository.remote:
            own = self._name_of_gone(repository, missing)
        else:
            own = project_name(self._vault, repository, register=self._register and not given)
        return None if own in self._ignored else Place(given or own, repository.root)

    def _former(self, missing: list[str], remote: str) -> Repository:
        """Its top is the folder named after its remote, or else the highest in which a client ran."""
        named = (above for above in missing if os.path.basename(above).lower() == remote.rpartition("/")[2])
        # The home folder of another machine is above all its repositories.
        worked_in = (above for above in reversed(missing) if above.count("/") > 2 and above in self._seen())
        root = next(named, None) or next(worked_in, missing[0])
        home = re.sub(r"/\.(?:claude/)?worktrees/.*", "", root)
        return Repository(root, home, remote, (), (_place_of(home),))

    def _name_of_gone(self, repository: Repository, missing: list[str]) -> str:
        """It is not registered, so that a clone that comes later can take up its plain name."""
        if (key := repository.places[0]) not in self._gone:
            around = (find_repository(folder) for folder in self._seen() if os.path.isdir(folder))
            namesakes = {other.root for other in around if other and other.name == repository.name}
            names = {root: place.project or "" for root in sorted(namesakes) if (place := self.of(root))}
            moved = (name for root, name in names.items() if self._was_moved(repository.root, root))
            anywhere = repository._replace(places=(key, *map(_place_of, missing)))
            taken = [*self._gone.values(), *names.values()]
            self._gone[key] = next(moved, None) or name_of_gone(self._vault, anywhere, taken)
        return self._gone[key]

    def _was_moved(self, old: str, new: str) -> bool:
        """Whether most of the files that its transcripts name are at the new place. Any repository has a README."""
        paths = set[bytes]()
        for transcript in self._seen().get(old, [])[-_LOOKED_AT:]:
            with suppress(OSError), open(transcript, "rb") as file:
                pattern = b'"%s/([^"\\\\]{1,200}\\.\\w{1,8})"' % re.escape(os.fsencode(old))
                paths.update(re.findall(pattern, file.read(_BYTES_LOOKED_AT)))
        there = [path for path in paths if os.path.exists(os.fsencode(new) + b"/" + path)]
        return 2 * len(there) > len(paths) and (len(there) > 2 or any(b"/" in path for path in there))


def _place_of(folder: str) -> str:
    return short_id(os.path.join(folder, ".git"))
