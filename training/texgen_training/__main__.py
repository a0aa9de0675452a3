"""`torchrun … -m texgen_training KIND …`: `texgen train KIND …`, on several GPUs or machines."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from texgen import cli
from texgen.cli.display import say
from texgen.errors import TexgenError

from . import handover, team
from .commands import follow


def take_part(arguments: Sequence[str]) -> int:
    """This rank's exit status."""
    if team.rank() == 0:
        status = cli.main(["train", *arguments])
        with suppress(TexgenError):  # they may be gone already
            handover.dismiss()
        return status
    try:
        while handed := handover.receive():
            follow(handed)
    except TexgenError as error:
        say(f"texgen: rank {team.rank()}: {error}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    with team.joined():
        sys.exit(take_part(sys.argv[1:]))
