"""The one place where the runtime reaches the training package."""

from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

from ..errors import TexgenError


def training_module(name: str) -> ModuleType:
    """`name` is its path in the package, such as "train" or "sgan.config"."""
    try:
        return import_module(f"texgen_training.{name}")
    except ModuleNotFoundError as error:
        raise TexgenError(
            f"this needs the train extra ({error.name} is missing); "
            'in texgen\'s folder, run: pip install ".[train]"'
        ) from error


def training_commands() -> SimpleNamespace:
    """`StyleTiler` as the tile job calls it, with that job's options."""

    def style_tiler(photo: Any, options: Any, relight: bool, progress: Any) -> Any:
        plain = options.scale, relight, options.device, options.steps, options.features, progress
        return training_module("style.tiler").StyleTiler(photo, options.wanted_size(), *plain)

    return SimpleNamespace(StyleTiler=style_tiler)
