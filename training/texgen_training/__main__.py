"""`torchrun … -m texgen_training KIND …`: `texgen train KIND …`, on several GPUs or machines.

This is a front end: nothing imports it, and no other file here knows the command line. torch is
imported late, where Ctrl-C and a broken library get one line.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress

from texgen import cli
from texgen.cli.statuses import DONE
from texgen.errors import TexgenError


def main() -> int:
    from . import distributed

    with distributed.process_group():
        return run_rank(sys.argv[1:])


def run_rank(arguments: Sequence[str]) -> int:
    """This rank's exit status."""
    from . import distributed
    from .train import release_workers, serve_as_worker

    def serve() -> int:
        serve_as_worker()
        return DONE

    if rank := distributed.rank():
        return cli.reported(serve, f"texgen: rank {rank}")
    status = cli.main(["train", *arguments])
    with suppress(TexgenError):  # they may be gone already
        release_workers()
    return status


if __name__ == "__main__":
    sys.exit(cli.reported(main))
