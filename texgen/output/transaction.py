"""`Output`, through which every job writes. It holds the rules of docs/files.md."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ..errors import Option, TexgenError
from ..names import listed
from ..progress import SILENT, Progress
from .atomic import (
    Drafts,
    Writers,
    case_twins,
    flush,
    free_name,
    protect_inputs,
    real_path,
    writing,
)
from .locks import folder_lock
from .record import RECORD, SETTINGS, SIDECARS, Entry, Records, asset_of, digest, editing, relative
from .references import referred_to


@dataclass(frozen=True, eq=False)
class _File:
    """A finished draft. path: as the job spells it. output: its output's real path."""

    path: Path
    draft: Path
    output: Path
    entry: Entry
    must_agree: bool
    option: str  # the one that names it


class Output:
    """One run's files. They are drafted out of sight, and put in place when the block ends well.

    inputs, scans: never replaced or deleted. named: the file that the user named to be replaced.
    force: replace foreign and edited files. keep: leave them and go on, and do not refuse.
    Afterwards `written`, `kept` and `removed` say what became of which file.
    """

    def __init__(
        self,
        inputs: Iterable[Path] = (),
        scans: Iterable[Path] = (),
        named: Path | None = None,
        force: bool = False,
        keep: bool = False,
        progress: Progress = SILENT,
    ) -> None:
        self._inputs, self._scans, self._progress = [*inputs], [*scans], progress
        self._named = real_path(named) if named and not keep else None
        self._force, self._keep = force, keep
        self._stack, self._drafts = ExitStack(), Drafts()
        self._files: dict[Path, _File] = {}  # by real path
        self._expected: set[Path] = set()
        self._default_names: set[Path] = set()
        self._older_maps: dict[Path, Path] = {}
        self._recipes: dict[Path, dict[str, Any]] = {}
        self._retired: set[Path] = set()
        self.written: list[Path] = []
        self.kept: list[Path] = []
        self.removed: list[Path] = []

    def __enter__(self) -> Self:
        records = Records()
        for path in () if self._force else self._inputs:
            if _is_unfinished(path, records):
                raise TexgenError(
                    f"{path}: texgen was stopped while it wrote this file's set, which may be part "
                    "old and part new; run that command again, or use it as it is with ",
                    Option("force"),
                )
        self._stack.enter_context(self._drafts)
        return self

    def __exit__(self, kind: object, *error: Any) -> None:
        with self._stack:
            if kind is None and self._files:
                self._commit()

    def free_name(self, default: Path, family: Callable[[Path], Sequence[Path]]) -> Path:
        """`default`, or `name-2` and so on: the first whose `family` of paths is all free.

        What a killed run left unfinished does not take a name, so that the same command redoes it.
        """

        def taken(name: Path) -> list[Path]:
            records = Records()
            return [path for path in family(name) if not _is_unfinished(path, records)]

        name = self._stack.enter_context(free_name(default, taken))
        self._default_names.add(_real_name(name))
        return name

    def expect(self, paths: Sequence[Path], name: Path | None = None) -> None:
        """Before the work: fail if one of these cannot be written, or is in the way.

        name: their output, if it is not the first of them.
        """
        new, records = [path for path in paths if real_path(path) not in self._expected], Records()
        self._expected.update(map(real_path, new))
        self._draft(new)
        twins = case_twins(new).items()  # one of texgen's own may turn out to be stale
        self._refuse_twins({path: twin for path, twin in twins if not records.entry(twin).by})
        if new and not (self._keep or self._force):
            output = _real_name(name or paths[0])
            _refuse({p: c for p in new if (c := self._obstacle(p, output, digest(p), records))})

    def add(
        self,
        name: Path,
        by: str,
        writers: Writers,
        together: Collection[Path] = (),
        estimates: Collection[Path] = (),
        option: str = "output",
    ) -> None:
        """Draft files of the output `name`, which is its first picture or its folder.

        by: what writes them. Files that the same `by` wrote for this output before, and now does
        not, are stale; and so is any other file of the output, if `name` itself is written.
        together: files that must agree, so that one that is kept holds back the whole output.
        estimates: the derived maps. option: the one that names the output.
        """
        output = _real_name(name)
        for done, (path, draft) in enumerate(self._draft(writers, option).items()):
            self._progress.advance("Writing", done / len(writers))
            if other := self._files.get(final := real_path(path)):
                both = f"{other.output.name} and {output.name}"
                raise TexgenError(f"{both} would both write {path}; rename one")
            with writing(path):
                writers[path](draft)
                flush(draft)
            entry = Entry(relative(output, final.parent), by, digest(draft), path in estimates)
            self._files[final] = _File(path, draft, output, entry, path in together, option)

    def digest(self, path: Path) -> str:
        """Of its draft if it has one, and else of the file as it is."""
        file = self._files.get(real_path(path))
        return file.entry.digest if file else digest(path)

    def set_recipe(self, color: Path, recipe: dict[str, Any]) -> None:
        """Record this with a picture, whoever wrote it, unless its output is held back."""
        self._recipes[real_path(color)] = recipe

    def retire(self, paths: Iterable[Path]) -> None:
        """These are stale unless they are added, whichever of texgen's commands wrote them."""
        self._retired.update(map(_real_name, paths))

    def disown(self, color: Path, maps: Iterable[Path]) -> None:
        """These lie beside `color` under its name, but are no maps of its new content."""
        self._older_maps |= {real_path(path): real_path(color) for path in maps}

    def _draft(self, paths: Collection[Path], option: str = "output") -> dict[Path, Path]:
        protect_inputs(self._inputs, paths, "an input", option)
        protect_inputs(self._scans, paths, "a scanned map beside an input", option)
        return self._drafts.add(paths)

    def _obstacle(self, path: Path, output: Path, content: str, records: Records) -> str:
        """Why `output` may not replace the file that is there, or ""."""
        if self._force or not os.path.exists(path) or real_path(path) == self._named:
            return ""
        entry = records.entry(path)
        if not entry.is_replaceable(path, content):
            return "edited since texgen wrote it" if entry.by else "not recorded as texgen's"
        if path.suffix in SIDECARS:
            return ""
        owner = _owner(path, records)
        # A variant belongs to its tile, and yet `texgen maps` makes it an output of its own.
        is_ours = owner in (output, _owner(output, records))
        is_ours = is_ours or owner in self._files or owner in self._expected
        return "" if is_ours or not os.path.isfile(owner) else f"written for {owner.name}"

    def _refuse_twins(self, twins: dict[Path, Path]) -> None:
        for path, twin in twins.items():
            if real_path(path) != self._named:
                file = self._files.get(real_path(path))
                raise TexgenError(
                    f"{path}: on Windows and macOS this is the same file as {twin.name}; change ",
                    Option(file.option if file else "output"),
                )

    def _commit(self) -> None:
        folders = {path.parent for path in (*self._files, *self._stale(self._files, Records()))}
        # Every run locks its shallowest folder first, and only then any other: no deadlock.
        top = min(folders, key=lambda folder: (len(folder.parts), folder))
        with writing(next(iter(self._files.values())).path), folder_lock(top):
            self._progress.advance("Writing", 1.0)
            records, before = Records(), {final: digest(final) for final in self._files}
            files = self._placeable(before, records)
            changed = {final for final, file in files.items() if before[final] != file.entry.digest}
            stale, left, needed = self._leftovers(files, records)
            twins = case_twins(file.path for file in files.values()).items()
            self._refuse_twins({p: twin for p, twin in twins if _real_name(twin) not in stale})
            held = self._files.keys() - files.keys()
            entries = self._outdated([*left, *needed, *held], changed, records)
            for color in self._recipes.keys() - self._files.keys():
                if any(final.parent == color.parent for final in files):
                    entries[color] = replace(records.entry(color), recipe=self._recipes[color])
            journal = {}
            for final, file in files.items():
                is_ours = records.entry(final).matches(before[final])
                entry = replace(file.entry, recipe=self._recipes.get(final, {}))
                if final.suffix in SETTINGS and before[final] and not is_ours:
                    entry = replace(entry, digest="")  # the user's settings live on in it
                entries[final] = entry
                previous = before[final] if is_ours else ""
                journal[final] = replace(entry, pending=True, previous=previous)

            def place() -> None:
                _record(entries | journal, top)
                for path in stale:  # first: where case is ignored, a new file may have its name
                    path.unlink(missing_ok=True)
                for final, file in reversed(files.items()):
                    if file.draft.exists():
                        file.draft.replace(final)
                _record(entries, top, {path.parent for path in stale})

            try:
                place()
            except KeyboardInterrupt:  # Ctrl-C waits for the set to be whole
                place()
                raise
        self.written = [file.path for file in files.values()]
        self.removed = [Path(relative(path, Path())) for path in stale]
        if stale:
            self._progress.note(f"Removed what this output no longer has: {_names(stale)}.")
        if left := [path for path in left if not asset_of(path)]:
            self._progress.note(f"Edited, so left from the earlier output: {_names(left)}.")
        if needed:
            self._progress.note(f"Left, since an edited file refers to them: {_names(needed)}.")

    def _placeable(self, before: dict[Path, str], records: Records) -> dict[Path, _File]:
        """The files to put in place. before: the digest of what is there now."""
        blocked = {}
        for final, file in self._files.items():
            if before[final] == file.entry.digest:
                continue
            is_taken = file.output in self._default_names and before[final]
            if cause := self._obstacle(final, file.output, before[final], records):
                blocked[file] = cause
            elif is_taken and not _is_unfinished(final, records):
                blocked[file] = "written during the work"
        self.kept = [file.path for file in blocked]
        if not self._keep:
            options = sorted({file.option for file in blocked})
            _refuse({file.path: cause for file, cause in blocked.items()}, options)
        halted = {file.output for file in blocked if file.must_agree}
        if halted:
            names = _names(sorted(halted))
            self._progress.note(f"The files of {names} must agree, so none of them was replaced.")
        held = {*self.kept, *_sidecars(self.kept)}
        return {
            final: file
            for final, file in self._files.items()
            if file.path not in held and file.output not in halted
        }

    def _stale(self, files: dict[Path, _File], records: Records) -> Iterator[Path]:
        """What the outputs of these files had before, and no longer have."""
        if files:
            yield from (p for p in self._retired if records.entry(p).by and p not in self._files)
        for output, by in {(file.output, file.entry.by) for file in files.values()}:
            if output in self._default_names:
                continue
            for folder in self._folders_of(output):
                name = relative(output, folder)
                for file, entry in records[folder].files.items():
                    is_of_it = entry.output == name and (entry.by == by or output in files)
                    if is_of_it and entry.by and folder / file not in self._files:
                        yield folder / file

    def _folders_of(self, output: Path) -> Iterator[Path]:
        """Where its files may lie: beside it, and for a folder, in it and below it."""
        yield output.parent
        if output.is_dir():
            used = {each for folder in {p.parent for p in self._files} for each in folder.parents}
            for folder, inner, _ in os.walk(output):
                yield Path(folder)
                inner[:] = [
                    name
                    for name in inner
                    if Path(folder, name) in used or os.path.isfile(Path(folder, name, RECORD))
                ]

    def _leftovers(
        self, files: dict[Path, _File], records: Records
    ) -> tuple[list[Path], list[Path], list[Path]]:
        """The stale files: to delete, changed by someone, and needed by a file that is kept."""
        found = set(self._stale(files, records))
        inputs = found & {*map(real_path, self._inputs)} if found else set()
        left = {
            path
            for path in found - inputs
            if path.is_symlink() or not records.entry(path).matches(digest(path))
        }
        spare = found - left - inputs
        settings = {path: asset for path in spare if (asset := asset_of(path))}
        needed = referred_to(spare - settings.keys(), [*left, *self.kept])
        going = spare - settings.keys() - needed
        # Settings hold the id that scenes refer to, so they last as long as their asset.
        going |= {p for p, asset in settings.items() if asset in going or not asset.exists()}
        return sorted(going), sorted(left), sorted(needed)

    def _outdated(
        self, edited: list[Path], changed: set[Path], records: Records
    ) -> dict[Path, Entry]:
        """Entries for the maps that stay beside a picture whose content changes."""
        entries = {}
        for path, color in self._older_maps.items():
            entry = records.entry(path)
            if color in changed and (path in edited or not entry.by):
                known = entry if entry.by else Entry(relative(color, path.parent))
                entries[path] = replace(known, outdated=digest(path))
        return entries


def _record(entries: dict[Path, Entry], locked: Path, pruned: Iterable[Path] = ()) -> None:
    """Save the entries in their folders' records, and drop vanished files from those `pruned`."""
    folders: dict[Path, dict[str, Entry]] = {folder: {} for folder in pruned}
    for path, entry in entries.items():
        folders.setdefault(path.parent, {})[path.name] = entry
    for folder, own in folders.items():
        with editing(folder, is_locked=folder == locked) as record:
            record.files |= own


def _is_unfinished(path: Path, records: Records) -> bool:
    """Whether a killed run was putting this file, or all that is in this folder, in place."""
    if os.path.isdir(path):
        files = list(path.glob("[!.]*")) if records[path].files else []
        return bool(files) and all(records.entry(file).pending for file in files)
    return (entry := records.entry(path)).pending and entry.matches(digest(path))


def _sidecars(paths: Iterable[Path]) -> set[Path]:
    return {path.with_name(path.name + suffix) for path in paths for suffix in SIDECARS}


def _real_name(name: Path) -> Path:
    return real_path(name) if os.path.isdir(name) else real_path(name.parent) / name.name


def _owner(path: Path, records: Records) -> Path:
    """The output that a file is recorded under, or else the file itself."""
    real = real_path(path)
    return Path(os.path.normpath(real.parent / (records.entry(path).output or real.name)))


def _refuse(causes: dict[Path, str], options: Sequence[str] = ("output",)) -> None:
    if not causes:
        return
    cause = " or ".join(sorted({*causes.values()}))
    raise TexgenError(
        f"{listed([*map(str, causes)])}: {cause}, and would be lost; choose another ",
        *[part for name in options for part in (" and ", Option(name))][1:],
        ", or replace with ",
        Option("force"),
    )


def _names(paths: list[Path]) -> str:
    return listed([path.name for path in paths])
