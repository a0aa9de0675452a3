"""What a batch has built, so that it can skip what is up to date and spare what was edited."""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..output.atomic import atomic_write
from ..output.drafts import sweep
from ..output.edits import digest
from ..plain import from_plain
from ..version import __version__


@dataclass(frozen=True)
class Built:
    """fingerprint: of the job's options and inputs. outputs: path from the batch file -> digest.

    coming: the same, of files that the job was about to replace when the ledger was saved.
    """

    fingerprint: str
    outputs: dict[str, str]
    coming: dict[str, str] = field(default_factory=dict)


class Ledger:
    """A hidden file beside the batch file. Without it all is built again, and nothing is lost."""

    def __init__(self, batch: Path) -> None:
        self._root, self._path = batch.parent, batch.with_name(f".{batch.stem}.built.json")
        self._turn = threading.Lock()
        self.jobs: dict[str, Built] = {}
        with suppress(OSError, ValueError, RecursionError):
            self.jobs = from_plain(dict[str, Built], json.loads(self._path.read_bytes()))
        for title, built in list(self.jobs.items()):
            if built.coming:  # cut off, with none, some or all of its files in place
                come = {p: own for p, own in built.coming.items() if digest(self._root / p) == own}
                self._own(title, Built("", self.jobs[title].outputs | come))
        self._save()  # fails now, if it is going to

    def written(self) -> dict[str, str]:
        """The digest of every file that any job wrote."""
        return {path: own for built in self.jobs.values() for path, own in built.outputs.items()}

    def expect(self, title: str, coming: dict[str, str]) -> None:
        """Before a job's files are replaced, so that after a kill they do not pass for edits."""
        with self._turn:
            self.jobs[title] = replace(self.jobs.get(title, Built("", {})), coming=coming)
            self._save()

    def record(self, title: str, built: Built) -> None:
        with self._turn:
            self._own(title, built)
            self._save()

    def sweep(self) -> None:
        """Clear what a killed batch left, also in folders where there was nothing to build."""
        for folder in {folder for path in self.written() for folder in Path(path).parents}:
            sweep(self._root / folder)

    def _own(self, title: str, built: Built) -> None:
        for other in self.jobs.values():  # a file belongs to the job that wrote it last
            for path in built.outputs.keys() & other.outputs.keys():
                del other.outputs[path]
        self.jobs[title] = built

    def _save(self) -> None:
        with atomic_write(self._path) as draft:
            draft.write_text(json.dumps({title: vars(built) for title, built in self.jobs.items()}))


def relative(path: Path | str, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def fingerprint(recipe: Mapping[str, object], inputs: Iterable[Path], root: Path) -> str:
    files = {relative(path, root): digest(path) for path in inputs}
    return hashlib.sha256(
        json.dumps([__version__, recipe, files], sort_keys=True).encode()
    ).hexdigest()
