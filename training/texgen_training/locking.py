"""One training at a time on a run's folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from texgen.output.atomic import exclusive_lock


def held(folder: Path) -> AbstractContextManager[None]:
    """Refuses at once if another run has it. The folder need not be there, and is not made."""
    return exclusive_lock(
        folder, "another texgen is training here; wait for it, or choose another -o"
    )
