"""The `texgen` command: run a job, and turn whatever ends it into one line and an exit status."""

import gc
import json
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..errors import REPORTED, UsageError, one_line, spelled
from .display import flag, say
from .statuses import FAILED, INTERRUPTED, WRONG_CALL

_TORCH_MEMORY = "can't allocate memory|not enough memory|out of memory"  # on a CPU and on a GPU


def start() -> None:
    """The program itself."""
    # Spares the collector from sweeping all that the libraries import, now and at exit.
    gc.freeze()
    gc.set_threshold(20_000)
    status = main()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own would print a traceback at exit
    if "OpenImageIO" not in sys.modules:  # it would report whatever is not swept as a leak
        gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status, of those in `statuses.py`."""
    words = list(sys.argv[1:] if arguments is None else arguments)

    def run() -> int:
        from .commands import run_command  # here, where Ctrl-C and a broken library get one line

        return run_command(words)

    return reported(run, as_json="--json" in words)


def reported(work: Callable[[], int], prefix: str = "texgen", as_json: bool = False) -> int:
    """The exit status of `work`, or of the error that ends it, which is then printed."""
    with _interrupts() as caught:
        try:
            return work()
        except BaseException as error:
            # Libraries wrap an interrupt in errors of their own, most of all while they load.
            if caught or isinstance(error, KeyboardInterrupt):
                message, status = "stopped", INTERRUPTED
            elif isinstance(error, REPORTED):
                message = spelled(one_line(error), flag)
                status = WRONG_CALL if isinstance(error, UsageError) else FAILED
            elif isinstance(error, RuntimeError) and re.search(_TORCH_MEMORY, str(error)):
                message = "out of memory; close other programs, or try less or another --device"
                status = FAILED
            else:
                raise
    say(f"{prefix}: {message}", sys.stderr)
    if as_json:
        print(json.dumps({"error": message}))
    return status


@contextmanager
def _interrupts() -> Iterator[list[int]]:
    """The signals so far. SIGTERM is raised like Ctrl-C, so that drafts are cleared away."""
    caught: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        caught.append(number)
        raise KeyboardInterrupt

    with ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:  # as Ctrl-C is in a background job
                handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        yield caught
