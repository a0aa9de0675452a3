"""Build one task, unless it is up to date or would replace someone's work."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..errors import TexgenError, one_line
from ..jobs.options import Job
from ..output.atomic import BEFORE_REPLACING
from ..output.edits import digest, is_guarded
from ..plain import from_plain
from ..progress import Progress
from .ledger import Built, fingerprint, relative
from .tasks import Task

State = Literal["built", "up to date", "kept", "failed"]


@dataclass(frozen=True)
class Order:
    """earlier: what this task built last time. written: path -> digest, of the batch's files."""

    task: Task
    root: str
    earlier: Built | None
    written: dict[str, str]
    force: bool


@dataclass(frozen=True)
class Outcome:
    """edited: the outputs that someone changed, and that were kept."""

    state: State
    built: Built | None = None
    edited: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str = ""


class _Notes(Progress):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def note(self, text: str) -> None:
        self.lines.append(text)


class _Edited(Exception):
    pass


def unchanged(order: Order, job: Job) -> Outcome | None:
    """The outcome, if there is nothing to build."""
    if order.force or not order.earlier or order.earlier.fingerprint != _fingerprint(order, job):
        return None
    now = {path: digest(Path(order.root, path)) for path in order.earlier.outputs}
    if not all(now.values()):
        return None
    edited = [p for p, own in order.earlier.outputs.items() if now[p] != own and is_guarded(p)]
    return Outcome("kept" if edited else "up to date", edited=edited)


def build(order: Order, job: Job, announce: Callable[[dict[str, str]], None]) -> Outcome:
    """`announce` is told each path and its new digest, before any file is replaced."""
    root, notes, outputs = Path(order.root), _Notes(), {}

    def spare_edits(drafts: Mapping[Path, Path]) -> None:
        new = {relative(target, root): digest(draft) for target, draft in drafts.items()}
        edited = [
            path
            for path, own in new.items()
            if is_guarded(path) and digest(root / path) not in ("", own, order.written.get(path))
        ]
        # A sheet and its description must agree, so one edited file holds back all of them.
        if edited and not order.force:
            raise _Edited(*edited)
        announce(new)
        outputs.update(new)

    token = BEFORE_REPLACING.set(spare_edits)
    try:
        mark = _fingerprint(order, job)
        forced = {"force": True} if order.force and hasattr(job.options, "force") else {}
        result = job.run(from_plain(job.options, order.task.options | forced), notes)
    except _Edited as edited:
        return Outcome(
            "kept", edited=list(edited.args), notes=["Its other files were not rebuilt."]
        )
    except (TexgenError, OSError, MemoryError) as error:
        return Outcome("failed", notes=notes.lines, error=one_line(error))
    finally:
        BEFORE_REPLACING.reset(token)
    if result.failed:
        return Outcome("failed", Built("", outputs), notes=notes.lines, error=result.lines[-1])
    # A job that spares edited files one by one has built the rest.
    spared = [relative(path, root) for path in result.facts.get("kept", [])]
    earlier = {path: order.written.get(path, "edited") for path in spared}
    return Outcome(
        "kept" if spared else "built", Built(mark, outputs | earlier), spared, notes.lines
    )


def _fingerprint(order: Order, job: Job) -> str:
    assert job.inputs
    inputs = job.inputs(from_plain(job.options, order.task.options))
    own = order.earlier.outputs if order.earlier else {}
    root = Path(order.root)
    return fingerprint(order.task.recipe, [p for p in inputs if relative(p, root) not in own], root)
