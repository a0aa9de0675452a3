"""The `texgen` command: parse, run a job, print."""

import gc
import json
import re
import signal
import sys
from collections.abc import Sequence

import typer

from ..errors import TexgenError, UsageError, one_line, spelled
from .commands import INTERRUPTED, build_app, with_bare_values
from .display import flag, say


def start() -> None:
    """The program itself."""
    # Spares the collector from sweeping all that the libraries import, now and at exit.
    gc.freeze()
    status = main()
    if "OpenImageIO" not in sys.modules:  # it would report whatever is not swept as a leak
        gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 1 for bad input, 2 for a wrong call, 130 after Ctrl-C."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Raised like Ctrl-C, so that drafts are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        words = with_bare_values(arguments) or ["--help"]
        return int(build_app(words[0])(words, "texgen", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message, status = error.format_message(), error.exit_code
    except (TexgenError, OSError, MemoryError) as error:
        message, status = spelled(one_line(error), flag), 2 if isinstance(error, UsageError) else 1
    except (KeyboardInterrupt, typer.Abort):
        message, status = "stopped", INTERRUPTED
    except RuntimeError as error:  # how torch says it, on a processor and on a GPU
        if not re.search("can't allocate memory|not enough memory|out of memory", str(error)):
            raise
        message, status = "out of memory; close other programs, or try less or another --device", 1
    say(f"texgen: {message}", sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}))
    return status
