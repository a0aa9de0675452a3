"""The one place where the runtime reaches the training package."""

from importlib import import_module
from types import ModuleType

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
