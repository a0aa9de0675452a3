"""Tables whose entries are imported on first use, so that a command loads only what it runs."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TypeVar, cast

T = TypeVar("T")


class LazyTable(Mapping[str, T]):
    """targets: key -> the dotted name of its value inside this package, such as `jobs.tile.JOB`."""

    def __init__(self, targets: dict[str, str]) -> None:
        self.targets = targets

    def __getitem__(self, key: str) -> T:
        module, _, name = self.targets[key].rpartition(".")
        return cast(T, getattr(import_module(f".{module}", __package__), name))

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)
