"""`torchrun … -m texgen_training KIND …`: `texgen train KIND …`, on several GPUs or machines.

This is a front end: nothing imports it, and no other file here knows the command line.
"""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from texgen import cli
from texgen.cli.display import flag, say
from texgen.errors import TexgenError, spelled

from . import distributed
from .train import release_workers, serve_as_worker


def run_rank(arguments: Sequence[str]) -> int:
    """This rank's exit status."""
    if distributed.rank() == 0:
        status = cli.main(["train", *arguments])
        with suppress(TexgenError):  # they may be gone already
            release_workers()
        return status
    try:
        serve_as_worker()
    except TexgenError as error:
        say(f"texgen: rank {distributed.rank()}: {spelled(error.message, flag)}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    with distributed.process_group():
        sys.exit(run_rank(sys.argv[1:]))
