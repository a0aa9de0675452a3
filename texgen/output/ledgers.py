"""Move the batch and paint ledgers of texgen 0.2 into the record."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..plain import from_plain
from .atomic import real_path
from .record import Entry, adopt, digest, relative

PAINT_LEDGER = ".texgen-painted.json"
_DAMAGED = (OSError, ValueError, RecursionError)


def migrate_paint_ledger(folder: Path) -> None:
    """It holds path -> the digest last written, then that of the file that this replaced."""
    with suppress(*_DAMAGED):
        known = from_plain(dict[str, str], json.loads((folder / PAINT_LEDGER).read_bytes()))
        paths = {real_path(folder / name): digests.split() for name, digests in known.items()}
        adopt(
            {
                path: Entry(by="paint", digest=_written(path, digests))
                for path, digests in paths.items()
                if digests and path.is_relative_to(real_path(folder))
            }
        )
        (folder / PAINT_LEDGER).unlink()


def migrate_batch_ledger(batch: Path, folders: Collection[Path]) -> None:
    """It holds each job's `outputs`, and those `coming` when it was killed, as path -> digest.

    folders: where the batch writes. Nothing is believed about files elsewhere.
    """
    ledger, allowed = batch.with_name(f".{batch.stem}.built.json"), [*map(real_path, folders)]
    with suppress(*_DAMAGED):
        entries = {}
        jobs = from_plain(dict[str, dict[str, Any]], json.loads(ledger.read_bytes()))
        for title, job in jobs.items():
            tables = [from_plain(dict[str, str], job.get(k, {})) for k in ("outputs", "coming")]
            paths = {n: real_path(batch.parent / n) for table in tables for n in table}
            output, by = _output_of(title.partition(".")[0], [*paths.values()])
            for name, path in paths.items():
                if path.name != PAINT_LEDGER and any(map(path.is_relative_to, allowed)):
                    written = _written(path, [table[name] for table in tables if name in table])
                    entries[path] = Entry(relative(output or path, path.parent), by, written)
        adopt(entries)
        ledger.unlink()


def _output_of(kind: str, paths: list[Path]) -> tuple[Path | None, str]:
    """The output that a job's files belong to, where the ledger shows it, and what wrote them."""
    if kind in ("maps", "paint") or not paths:
        return None, kind
    folder = next((path.parent for path in paths if path.name == "frames.json"), None)
    return (folder, "frames") if folder else (paths[0], "tile" if kind == "tile" else "sheet")


def _written(path: Path, digests: list[str]) -> str:
    """The file's digest if it is among them. Any other marks the file as edited."""
    return now if (now := digest(path)) in digests else digests[0]
