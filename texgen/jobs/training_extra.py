"""The one place where the runtime reaches the training package."""

from importlib import import_module
from types import ModuleType

from ..errors import TexgenError


def training_commands() -> ModuleType:
    try:
        return import_module("texgen_training.commands")
    except ModuleNotFoundError as error:
        raise TexgenError(
            f"this needs the train extra ({error.name} is missing); "
            'in texgen\'s folder, run: pip install ".[train]"'
        ) from error
