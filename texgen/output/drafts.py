"""Hidden folders in which files are written, before they take their places."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .locks import PATTERN, lock_for, locked


class Drafts(ExitStack):
    """One run's. Closing it removes whatever was not moved into place."""

    def __init__(self) -> None:
        super().__init__()
        self._folders: dict[Path, Path] = {}  # each hidden one, by the folder that it lies in
        self._drafts: dict[Path, Path] = {}  # by the file that each becomes

    def add(self, final: Path) -> Path:
        """An empty draft for this real path. Adding the shallowest first takes the fewest locks."""
        if final.exists() and not final.is_file():
            raise OSError("it is a folder or a device")
        nearest = next(folder for folder in final.parents if folder.exists())
        # Renaming would replace a read-only file without a word.
        if final.exists() and not final.stat().st_mode & 0o222:
            raise OSError("it is read-only")
        if not nearest.is_dir():
            raise OSError(f"{nearest.name} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise OSError("its folder is read-only")
        home = self._home(nearest)
        draft = self._drafts[final] = self._folders[home] / final.relative_to(home)
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        return draft

    def place(self, finals: Sequence[Path]) -> None:
        """Move them into place, from the last to the first. Ctrl-C waits for that."""
        moves = [(self._drafts[final], final) for final in reversed(finals)]
        try:
            self._place(moves)
        except KeyboardInterrupt:
            self._place(moves)
            raise

    def _place(self, moves: Sequence[tuple[Path, Path]]) -> None:
        self._place_new_folders()
        with ExitStack() as stack:
            if len(moves) > 1:
                # Two runs with one output take turns, so that its files are all from one of them.
                folder = min((final.parent for _, final in moves), key=lambda p: len(p.parts))
                stack.enter_context(locked(lock_for(folder, ""), wait=True))
            for draft, final in moves:
                if draft.exists():
                    final.parent.mkdir(parents=True, exist_ok=True)
                    draft.replace(final)

    def _place_new_folders(self) -> None:
        """Such a folder then appears with all its files at once."""
        for home, hidden in self._folders.items():
            for draft in hidden.iterdir():
                if draft.is_dir() and not os.path.lexists(home / draft.name):
                    with suppress(OSError):  # another run has just made it
                        draft.rename(home / draft.name)

    def _home(self, folder: Path) -> Path:
        for home in (folder, *folder.parents):
            if home in self._folders and home.stat().st_dev == folder.stat().st_dev:
                return home
        self._folders[folder] = self.enter_context(_hidden_folder(folder))
        return folder


def sweep(folder: Path) -> None:
    """Clear away the drafts and locks that killed runs left in `folder`."""
    for lock in list(folder.glob(PATTERN)):
        with suppress(OSError), locked(lock) as is_abandoned:  # it may be another user's
            if is_abandoned:
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)


@contextmanager
def _hidden_folder(home: Path) -> Iterator[Path]:
    sweep(home)
    lock = lock_for(home, secrets.token_hex())
    hidden = lock.with_suffix("")
    with locked(lock, wait=True):
        try:
            hidden.mkdir()
            yield hidden
        finally:
            shutil.rmtree(hidden, ignore_errors=True)
