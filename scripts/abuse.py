"""The trials that take too long for the test command. For Linux, in the tests' environment.

.venv/bin/python scripts/abuse.py [WORD...]    those whose part or name has one of the words

The parts: mishaps, "past the", "at the", tenfold. All run with no network, in their own namespaces,
and fill only a small disk that they make there. Run the tests first, to fetch the networks.
"""

import contextlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

INSIDE = "TEXGEN_ABUSE_INSIDE"


def main(*words: str) -> int:
    if INSIDE not in os.environ:
        command = ["unshare", "--map-root-user", "--mount", "--net", sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {INSIDE: "1"})
    from abuses import mishaps, sizes

    trials = mishaps.TRIALS | sizes.TRIALS
    chosen = [name for name in trials if not words or any(word in name for word in words)]
    failed = 0
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            try:
                print(f"ok    {name}: {trials[name]()}", flush=True)
            except Exception:
                failed += 1
                print(f"FAIL  {name}\n{traceback.format_exc(-1)}", flush=True)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return int(failed > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
