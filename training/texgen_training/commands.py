"""`texgen train` and `texgen export`: a run's files, from the first check to the finished model."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from texgen.errors import TexgenError, UsageError
from texgen.jobs.train import DcganOptions, Pix2PixOptions, SganOptions, TrainOptions, run_folder
from texgen.output.atomic import atomic_write, check_writable, free_name, protect_inputs
from texgen.painting.key_frames import KeyFrames
from texgen.progress import SILENT, Progress
from texgen.seeds import seed_or_new
from texgen.sprites.sets import SpriteSet
from texgen.textures.texture_sets import PhotoFiles

from . import checkpoint, handover, team
from .dcgan import start as dcgan
from .dcgan.learner import Dcgan
from .features import RESNET
from .hardware import Hardware, choose_hardware
from .locking import held
from .loop import assist, interruption, run_files, train
from .pix2pix import start as pix2pix
from .pix2pix.learner import Pix2Pix
from .run import Budget, Judged, Learner, Run
from .sgan import start as sgan
from .sgan.learner import Sgan
from .style.tiler import StyleTiler

__all__ = ["StyleTiler", "export", "follow", "train_dcgan", "train_pix2pix", "train_sgan"]

KINDS: dict[str, Callable[..., Learner]] = {k.kind: k.restore for k in (Sgan, Dcgan, Pix2Pix)}

Network = TypeVar("Network", bound=Learner)


def train_sgan(
    options: SganOptions, photos: Sequence[PhotoFiles], target: Path, progress: Progress
) -> bool:
    """Train, and write the model. True if Ctrl-C cut it short."""
    inputs = [path for photo in photos for path in photo.maps.values()]
    protect_inputs(inputs, [target, *run_files(run_folder(target))])
    with held(run_folder(target)):
        learner, run = _begin(
            Sgan,
            options,
            target,
            _digest(path.read_bytes() for path in inputs),
            partial(sgan.start, options, photos, progress),
            lambda saved: sgan.clashes(options, saved.settings),
            progress,
        )
        return _train(learner, run, target, progress, options.features)


def train_dcgan(
    options: DcganOptions, sprites: SpriteSet, files: list[Path], target: Path, progress: Progress
) -> bool:
    """The same, from the set that was read from `files`."""
    folder = run_folder(target)
    protect_inputs(files, [target, folder / dcgan.DATA, *run_files(folder)])
    with held(run_folder(target)):
        learner, run = _begin(
            Dcgan,
            options,
            target,
            _digest(
                s.tobytes() + bytes(int(n))
                for s, n in zip(sprites.pixels, sprites.labels, strict=True)
            ),
            partial(dcgan.start, options, sprites),
            lambda saved: {"--credit": options.credit not in ("", saved.settings.credit)},
            progress,
        )
        dcgan.show_data(learner, folder, progress)
        return _train(learner, run, target, progress, options.features)


def train_pix2pix(
    options: Pix2PixOptions, frames: KeyFrames, files: list[Path], target: Path, progress: Progress
) -> bool:
    """The same, from an artist's frames."""
    folder = run_folder(target)
    protect_inputs(files, [target, folder / pix2pix.DATA, *run_files(folder)])
    pairs = zip(frames.lines, frames.paint, strict=True)
    with held(run_folder(target)):
        learner, run = _begin(
            Pix2Pix,
            options,
            target,
            _digest(
                [repr(frames.character).encode(), *(a.tobytes() + b.tobytes() for a, b in pairs)]
            ),
            partial(pix2pix.start, options, frames),
            lambda saved: {"--credit": options.credit not in ("", saved.settings.credit)},
            progress,
        )
        pix2pix.show_data(learner, folder, progress)
        return _train(learner, run, target, progress)


def _begin(
    kind: type[Network],
    options: TrainOptions,
    target: Path,
    inputs: str,
    start: Callable[[Hardware, int], Network],
    clashes: Callable[[Network], Mapping[str, bool]],
    progress: Progress,
) -> tuple[Network, Run]:
    """A new run, or with --resume the saved one. inputs: a digest of what it learns from."""
    check_writable(target)
    hardware = choose_hardware(options.device)
    asked = Budget(options.minutes, options.steps) if options.minutes or options.steps else None
    if not options.resume:
        seed = seed_or_new(options.seed)
        learner = start(hardware, seed)
        return learner, Run(seed, inputs, asked or Budget(learner.minutes))
    saved, run = _open(run_folder(target) / checkpoint.NAME, hardware, kind.kind)
    assert isinstance(saved, kind)
    for flag, clash in {**clashes(saved), "--seed": options.seed not in (None, run.seed)}.items():
        if clash:
            raise UsageError(f"{flag} differs from the saved run; leave it out, or drop --resume")
    if inputs != run.inputs:
        raise TexgenError("the saved run learned from other pictures; name those, or drop --resume")
    run.budget = asked or run.budget
    progress.note(f"Resuming after {run.steps} steps and {run.seconds / 60:.1f} minutes.")
    if run.is_over():
        progress.note("That is the whole budget; a larger --minutes or --steps trains further.")
    return saved, run


def _train(
    learner: Learner, run: Run, target: Path, progress: Progress, features: Path | None = None
) -> bool:
    folder, hardware = run_folder(target), learner.hardware
    _prepare(learner, features, progress)
    for path in run_files(folder):
        check_writable(path)
    run.device = hardware.device.type
    precision = "mixed precision" if hardware.bfloat16 else "full precision"
    where = run.device + f" in {team.size()} processes" * (team.size() > 1)
    progress.note(f"Training on {where}, {precision}, seed {run.seed}. Watch it in {folder}.")
    with interruption() as interrupted:
        handover.send(learner, run, features)
        train(learner, run, folder, progress, interrupted)
        _export(learner, run, target, progress)
    return bool(interrupted) or not run.is_over()


def follow(handed: handover.Handover) -> None:
    """A run's part on a rank other than 0."""
    saved = handed.checkpoint
    hardware = replace(choose_hardware(handed.device), bfloat16=handed.bfloat16)
    with interruption() as interrupted:
        learner = KINDS[saved.kind](saved.facts["learner"], saved.under("learner"), hardware)
        _prepare(learner, handed.features, SILENT)
        assist(learner, Run.restore(saved), interrupted)


def _prepare(learner: Learner, features: Path | None, progress: Progress) -> None:
    if isinstance(learner, Judged):
        learner.prepare(RESNET.find(features, progress), progress)


def export(source: Path, output: Path | None, progress: Progress) -> Path:
    """Write the model of a checkpoint or a run's folder, and return where."""
    path = source / checkpoint.NAME if source.is_dir() else source
    learner, run = _open(path, choose_hardware("cpu"))
    if not learner.is_sound():
        raise TexgenError(f"{path}: this run diverged, so it is not exported")
    if output:
        protect_inputs([path], [output])
        _export(learner, run, output, progress)
        return output
    folder = path.resolve().parent
    default = Path(f"{folder.stem if folder.suffix == '.run' else learner.kind}.onnx")
    with free_name(default, lambda name: [name]) as target:
        _export(learner, run, target, progress)
    return target


def _open(path: Path, hardware: Hardware, kind: str | None = None) -> tuple[Learner, Run]:
    saved = checkpoint.read_checkpoint(path)
    with checkpoint.blaming(path):
        if saved.kind not in ([kind] if kind else KINDS):
            raise TexgenError(f"{path}: a {saved.kind} run, which this command does not take")
        learner = KINDS[saved.kind](saved.facts["learner"], saved.under("learner"), hardware)
        return learner, Run.restore(saved)


def _export(learner: Learner, run: Run, target: Path, progress: Progress) -> None:
    with atomic_write(target) as draft:
        progress.advance("Exporting", 0.0)
        draft.write_bytes(learner.export(run.facts()))
    progress.advance("Exporting", 1.0)


def _digest(contents: Iterable[bytes]) -> str:
    """Whatever their order."""
    each = sorted(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(each)).hexdigest()
