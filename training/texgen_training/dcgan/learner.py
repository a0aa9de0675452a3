"""A DCGAN in training."""

import copy
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from texgen.image.arrays import Pixels
from texgen.image.contact_sheets import contact_sheet
from texgen.plain import from_plain
from texgen.progress import SILENT, Progress
from texgen.sprites.drawer import Learned
from texgen_export.dcgan import as_pixels, as_shown, export_dcgan

from .. import team
from ..averaging import blend_in, ready_to_settle
from ..checkpoint import Part, prefixed, restore, state_of, under
from ..features import Features
from ..hardware import Hardware
from . import data, losses
from .networks import NOISE, Discriminator, Generator
from .optimisers import Optimisers
from .presets import Preset
from .review import Reviewer

WARM_PASSES = 30  # over the set with no discriminator, while the generator learns its sprites
ADVERSARIAL = 0.4  # its gradient's length against rebuilding's: more is crisper, and less steady
JITTER = 0.45  # of a sprite's place as it is rebuilt: more cleans blends, and blurs the sprites
AVERAGE_SPAN = 0.03  # share of the run so far that the exported weights average over
REVIEW_STEPS, REVIEW_GROWTH = 50, 1.04  # reviews lie at least this far apart
REVIEWED = 256  # sprites
NEAR_TIE = 1.15  # times the least distance yet, within which the later weights are preferred
PATIENCE = 3  # collapsed reviews in a row, after which the run goes back to its best


@dataclass(frozen=True)
class Settings:
    """What a run was asked for and found in its set, and keeps when resumed."""

    preset: Preset
    learned: Learned
    mirrored: bool
    trained_on: list[str]
    credit: str


@dataclass
class Record:
    """Of the reviews. least: the least distance yet. best: the step whose weights are kept."""

    due: int = REVIEW_STEPS
    distance: float = 0.0
    least: float | None = None
    best: int | None = None
    collapses: int = 0


class Dcgan:
    kind: ClassVar[str] = "dcgan"

    def __init__(
        self,
        pixels: Tensor,
        labels: Tensor,
        kin: data.Kinship,
        settings: Settings,
        hardware: Hardware,
        seed: int,
    ) -> None:
        """pixels: padded (n, h, w, 4) uint8, in the order of their (n,) classes."""
        self.settings, self.hardware, self.minutes = settings, hardware, settings.preset.minutes
        self.pixels, self.labels, self._kin = pixels, labels.to(hardware.device), kin
        self.record, self._progress = Record(), SILENT
        self._is_smooth = not settings.learned.art.palette
        torch.manual_seed(seed)
        self.generator = Generator(settings.preset, kin, labels.bincount())
        self.critic = Discriminator(settings.preset, len(settings.learned.classes))
        # Each sprite's place in its family stays in the run, and out of the model.
        self.places = nn.ParameterList([kin.places.clone()])
        for network in (self.generator, self.critic, self.places):
            network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.generator).requires_grad_(False)
        self.best = copy.deepcopy(self.average)
        self.best_critic = copy.deepcopy(self.critic).requires_grad_(False)
        self._optimisers = Optimisers(self.generator, self.critic, self.places[0], self.hardware)

    def prepare(self, features: Path, progress: Progress) -> None:
        some = self._real(torch.arange(0, len(self.pixels), len(self.pixels) // 2048 + 1))
        self._reviewer = Reviewer(
            Features(features, self.hardware.device), data.premultiplied(some)
        )
        self._progress = progress

    def step(self, number: int) -> dict[str, float]:
        self._optimisers.pace(number)
        batch = self.settings.preset.batch
        is_warm = 2 * batch * number >= WARM_PASSES * min(len(self.pixels), 1024)
        found = self._step_both(batch) if is_warm else self._step_rebuilding(2 * batch)
        blend_in(self.average, self.generator, number, AVERAGE_SPAN)
        if number == 0 or number + 1 >= self.record.due:
            self._review(number + 1)
        return {"adversarial": 0.0, "discriminator": 0.0, "distance": self.record.distance} | {
            name: loss.item() for name, loss in found.items()
        }

    def _step_rebuilding(self, count: int) -> dict[str, Tensor]:
        chosen = torch.randint(len(self.pixels), (count,))
        with self.hardware.autocast():
            painted = self.generator.paint(self._coarse(chosen))
        loss = losses.rebuilding_loss(painted, self._real(chosen))
        self._optimisers.descend("generator", loss)
        return {"rebuilding": loss}

    def _step_both(self, count: int) -> dict[str, Tensor]:
        chosen = torch.randint(len(self.pixels), (count,))
        real, (noise, classes) = self._real(chosen), self._noise(count, torch.default_generator)
        self.critic.requires_grad_(False)
        with self.hardware.autocast():
            coarse = torch.cat([self._coarse(chosen), self.generator.joined(noise, classes)])
            rebuilt, drawn = self.generator.paint(coarse).chunk(2)
            fake = data.augmented(as_shown(drawn, self._is_smooth))
            adversarial = losses.logistic_loss(self.critic.verdicts(fake, classes), 1.0)
        rebuilding = losses.rebuilding_loss(rebuilt, real)
        (held,) = torch.autograd.grad(rebuilding, rebuilt)
        (pushed,) = torch.autograd.grad(adversarial, drawn)
        # A discriminator that has learned a small set by heart would otherwise push without bound.
        pushed *= ADVERSARIAL * held.norm() / (pushed.norm() + 1e-12)
        self._optimisers.descend(
            "generator", (rebuilt * held + drawn * pushed).sum() + losses.overshoot_loss(drawn)
        )
        judged = self._step_critic(real, self.labels[chosen], fake.detach(), classes)
        return {"rebuilding": rebuilding, "adversarial": adversarial, "discriminator": judged}

    def _step_critic(self, real: Tensor, labels: Tensor, fake: Tensor, classes: Tensor) -> Tensor:
        self.critic.requires_grad_(True)
        both = torch.cat([data.augmented(data.premultiplied(real)), fake])
        truth = torch.tensor([1.0, -1.0], device=both.device).repeat_interleave(len(real))[:, None]
        with self.hardware.autocast():
            loss = losses.logistic_loss(
                self.critic.verdicts(both, torch.cat([labels, classes])), truth
            )
        self._optimisers.descend("critic", loss)
        return loss

    def _real(self, chosen: Tensor) -> Tensor:
        return data.as_batch(self.pixels[chosen].to(self.hardware.device), self._is_smooth)

    def _coarse(self, chosen: Tensor) -> Tensor:
        jitter = JITTER * torch.randn(len(chosen), data.AXES).to(self.hardware.device)
        place = nn.functional.normalize(self.places[0][chosen], dim=1) * data.AXES**0.5
        return self.generator.coarse(self.generator.family[chosen], place + jitter)

    def _noise(self, count: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        classes = self.labels[torch.randint(len(self.labels), (count,), generator=random)]
        return torch.randn(count, NOISE, generator=random).to(self.hardware.device), classes

    def _fixed_noise(self, count: int) -> tuple[Tensor, Tensor]:
        return self._noise(count, torch.Generator().manual_seed(0))

    def _settled(self) -> Generator:
        """The averaged weights, with batch statistics of their own, measured as in training."""
        network = ready_to_settle(self.average)
        count = 8 * self.settings.preset.batch
        own = torch.linspace(0, len(self.pixels) - 1, count).long()
        rebuilt = network.coarse(network.family[own], self.places[0].detach()[own])
        network.paint(torch.cat([rebuilt, network.joined(*self._fixed_noise(count))]))
        return network.eval()

    def _review(self, steps: int) -> None:
        record, network = self.record, self._settled()
        with self.hardware.autocast():
            drawn = as_shown(network(*self._fixed_noise(REVIEWED)), self._is_smooth)
            verdict = self._reviewer.verdict(drawn)
        distance, is_collapsed = team.leaders(verdict.distance, verdict.is_collapsed)
        record.due = max(steps + REVIEW_STEPS, round(steps * REVIEW_GROWTH))
        record.distance = distance
        if is_collapsed:
            record.collapses += record.best is not None
            if record.collapses >= PATIENCE:
                self._go_back()
        elif steps > 1 and distance <= NEAR_TIE * (record.least or math.inf):
            record.least, record.best = min(record.least or math.inf, distance), steps
            self.best.load_state_dict(network.state_dict())
            self.best_critic.load_state_dict(self.critic.state_dict())
        record.collapses *= bool(is_collapsed)

    def _go_back(self) -> None:
        self._progress.note(
            f"The sprites all came to look alike, so training goes back to step {self.record.best}."
        )
        for network in (self.generator, self.average):
            network.load_state_dict(self.best.state_dict())
        self.critic.load_state_dict(self.best_critic.state_dict())
        self._optimisers.restart()
        self.record.collapses = 0

    def is_sound(self) -> bool:
        return all(each.isfinite().all() for each in self.average.parameters())

    def preview(self) -> Pixels:
        """What the generator draws, before any choosing or finishing."""
        learned = self.settings.learned
        columns = min(16, max(4, 512 // learned.width))
        noise, classes = self._fixed_noise(columns * columns // 2)
        drawn = as_pixels(self._settled()(noise, classes.sort().values), learned)
        return contact_sheet((255 * drawn).round().byte().cpu().numpy(), columns)

    def export(self, training: dict[str, Any]) -> bytes:
        settings, has_best = self.settings, self.record.best is not None
        generator = copy.deepcopy(self.best).eval() if has_best else self._settled()
        critic = copy.deepcopy(self.best_critic if has_best else self.critic).requires_grad_(False)
        noise, classes = self._fixed_noise(REVIEWED)
        verdicts = critic.verdicts(as_shown(generator(noise, classes), self._is_smooth), classes)
        critic.balance = 1 / (torch.stack([each.mean(1).std() for each in verdicts]) + 1e-2)
        training = training | {"kept_step": self.record.best or training["steps"]}
        training |= {"mirrored": settings.mirrored, "preset": asdict(settings.preset)}
        return export_dcgan(
            generator.cpu(),
            critic.cpu(),
            settings.learned,
            settings.trained_on,
            settings.credit,
            training,
        )

    def _parts(self) -> dict[str, Part]:
        names = ("generator", "average", "best", "critic", "best_critic", "places")
        return {name: getattr(self, name) for name in names} | self._optimisers.each

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        facts = {"settings": asdict(self.settings), "record": asdict(self.record)}
        sprites = {"pixels": self.pixels, "labels": self.labels}
        return facts, state_of(self._parts()) | sprites | prefixed("kin", vars(self._kin))

    @classmethod
    def restore(
        cls, facts: dict[str, Any], tensors: dict[str, Tensor], hardware: Hardware
    ) -> "Dcgan":
        kin = data.Kinship(**under(tensors, "kin"))
        settings = from_plain(Settings, facts["settings"])
        learner = cls(tensors["pixels"], tensors["labels"], kin, settings, hardware, seed=0)
        learner.record = from_plain(Record, facts["record"])
        restore(learner._parts(), tensors)
        return learner
