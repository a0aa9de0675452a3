"""Run texgen under a cap on memory and time."""

import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

GIGABYTES, MINUTES = 6, 10
MEASURED = """
import atexit, os, sys
from texgen.cli import start
def report(path=sys.argv.pop(1)):
    peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
    open(path, "w").write(f"{sum(os.times()[:4])} {peak}")
atexit.register(report)
start()
"""


@dataclass(frozen=True)
class Ended:
    """seconds: of processor time. megabytes: the most that its first process held."""

    status: int
    errors: list[str]
    seconds: float
    megabytes: int

    @property
    def cost(self) -> str:
        return f"{self.seconds:.0f} s, {self.megabytes} MB"


def started(command: str, **options: object) -> subprocess.Popen:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    words = [sys.executable, "-m", "texgen", *shlex.split(command)]
    return subprocess.Popen(words, start_new_session=True, **(quiet | options))


def texgen(command: str, before: str = "") -> Ended:
    """`before` is a command that runs it, such as env."""
    caps = f"prlimit --data={GIGABYTES * 2**30} timeout --signal=KILL {MINUTES}m {before}"
    with tempfile.NamedTemporaryFile() as cost:
        words = [*caps.split(), sys.executable, "-c", MEASURED, cost.name, *shlex.split(command)]
        done = subprocess.run(words, capture_output=True, text=True)
        seconds, kilobytes = Path(cost.name).read_text().split() or (0, 0)
    assert "Traceback" not in done.stderr, f"{command}: {done.stderr[-1500:]}"
    errors = [line for line in done.stderr.splitlines() if not line.endswith("%")]
    errors += [line for line in done.stdout.splitlines() if " failed: " in line]
    return Ended(done.returncode, errors, float(seconds), int(kilobytes) // 1000)


def works(command: str, before: str = "") -> Ended:
    ended = texgen(command, before)
    assert ended.status == 0, f"{command}: {ended}"
    return ended


def refused(command: str, cause: str, before: str = "") -> Ended:
    ended = texgen(command, before)
    assert ended.status in (1, 2), f"{command}: {ended}"
    assert cause in ended.errors[-1], f"{command}: {ended}"
    return ended
