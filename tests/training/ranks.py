"""Run under torchrun: train with each line of arguments, and note what this rank saw and has."""

import hashlib
import json
import os
import sys
from importlib import import_module
from pathlib import Path

import pytest

from texgen_training import distributed
from texgen_training.__main__ import run_rank
from texgen_training.train import LEARNERS


def watched(kind, seen):
    step = kind.step

    def watching(learner, number):
        losses = step(learner, number)
        weights = [
            p for net in (learner.generator, learner.discriminator) for p in net.parameters()
        ]
        digest = hashlib.sha256(b"".join(p.detach().cpu().numpy().tobytes() for p in weights))
        seen.setdefault(kind.kind, []).append({"losses": losses, "weights": digest.hexdigest()})
        return losses

    return watching


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1]))
    import_module("small_networks").shrink(pytest.MonkeyPatch())
    seen = {}
    for kind in LEARNERS.values():
        kind.step = watched(kind, seen)
    with distributed.process_group():
        if rank := distributed.rank():  # as on another machine, which has none of the files
            os.chdir(f"rank{rank}")
        statuses = [run_rank(line.split()) for line in sys.argv[1:]]
    Path("seen.json").write_text(json.dumps({"statuses": statuses, **seen}))
