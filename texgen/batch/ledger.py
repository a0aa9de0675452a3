"""What a batch has built, so that it can skip what is up to date and spare what was edited."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..files.edits import digest
from ..files.outputs import whole
from ..plain import from_plain
from ..version import __version__


@dataclass(frozen=True)
class Built:
    """fingerprint: of the job's options and inputs. outputs: path from the batch file -> digest."""

    fingerprint: str
    outputs: dict[str, str]


class Ledger:
    """A hidden file beside the batch file. Without it all is built again, and nothing is lost."""

    def __init__(self, batch: Path) -> None:
        self._root, self._path = batch.parent, batch.with_name(f".{batch.stem}.built.json")
        self.jobs: dict[str, Built] = {}
        with suppress(OSError, ValueError, RecursionError):
            self.jobs = from_plain(dict[str, Built], json.loads(self._path.read_bytes()))

    def written(self) -> dict[str, str]:
        """The digest of every file that any job wrote."""
        return {path: own for built in self.jobs.values() for path, own in built.outputs.items()}

    def record(self, title: str, built: Built) -> None:
        for other in self.jobs.values():  # a file belongs to the job that wrote it last
            for path in built.outputs.keys() & other.outputs.keys():
                del other.outputs[path]
        self.jobs[title] = built

    def save(self) -> None:
        with whole(self._path) as draft:
            draft.write_text(
                json.dumps({title: asdict(built) for title, built in self.jobs.items()})
            )


def relative(path: Path | str, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def fingerprint(recipe: Mapping[str, object], inputs: Iterable[Path], root: Path) -> str:
    files = {relative(path, root): digest(path) for path in inputs}
    return hashlib.sha256(
        json.dumps([__version__, recipe, files], sort_keys=True).encode()
    ).hexdigest()
