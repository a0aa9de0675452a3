"""Where things are, timing a command, and putting a table in the manual."""

import compileall
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("TEXGEN_SHARED", ROOT.parent / "shared"))
WORK = ROOT / "build" / "benchmarks"
RELEASE = "d7282905ba8cb48fe56cfefd0631d673640de146"
PAGE = ROOT / "docs" / "benchmarks.md"

# A child of this large process would inherit its peak memory, so a small one stands between.
_MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)"""


class Cost(NamedTuple):
    """Of a command. cpu: user and system seconds. mb: its peak memory, as Linux counts it."""

    seconds: float
    cpu: float
    mb: float


def yardstick(name: str = "texture"):
    sys.path.append(str(SHARED / "yardstick"))
    return import_module(name)


def texgen(*arguments: object, version: Path = ROOT) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    cost = cost_of(arguments, version)
    return cost.seconds, cost.mb


@cache
def _install(version: Path) -> None:
    compileall.compile_dir(version / "texgen", quiet=1)


def cost_of(arguments: Sequence[object], version: Path = ROOT) -> Cost:
    """Run the command in a new process, with the texgen in that folder."""
    _install(version)
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "texgen", *map(str, arguments)]
    # A batch's workers start in another folder.
    search = os.pathsep.join(filter(None, [str(version), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": search}
    done = subprocess.run(command, capture_output=True, text=True, cwd=version, env=env)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def released() -> Path:
    """A folder with texgen 0.2.0's runtime, out of the history, to put on a PYTHONPATH."""
    folder = WORK / "0.2.0"
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE, "texgen"], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def run_jobs(version: Path, job: str, options: Sequence[dict[str, object]]) -> None:
    """Run the job with each of the options, in one process of the texgen in that folder."""
    code = (
        "import json, sys; from texgen.jobs import run_job\n"
        "for each in json.load(sys.stdin): run_job(sys.argv[1], each)"
    )
    text = json.dumps(options, default=str)
    subprocess.run(
        [sys.executable, "-c", code, job], input=text, text=True, cwd=version, check=True
    )


def timed(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def table(rows: Sequence[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def publish(name: str, rows: Sequence[Sequence[object]]) -> None:
    """Print a table, and put it between the page's marks of that name."""
    print(text := table(rows), end="\n\n", flush=True)
    marks = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page, found = marks.subn(rf"\g<1>{text}\n\2", PAGE.read_text("utf-8"))
    assert found == 1, f"{PAGE} has no place for {name}"
    PAGE.write_text(page, "utf-8")
