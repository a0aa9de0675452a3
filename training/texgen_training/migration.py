"""Checkpoints of earlier formats, migrated to the current one. Format 2 renamed keys."""

import copy
import re
from dataclasses import replace
from functools import reduce
from operator import getitem

from .checkpoint import Checkpoint
from .pix2pix.data import frames_digest, stored_frames

# Format 1 -> 2. Tensors' names: each regular expression is applied in turn.
_GENERATOR = r"^(learner/(?:generator|generator_ema|best_generator)/)"
_DISCRIMINATOR = r"^(learner/(?:best_)?discriminator/)"
_COMMON_TENSORS = {
    r"^frames/": "previews/",
    r"^learner/average/": "learner/generator_ema/",
    r"^learner/(best_)?critic": r"learner/\1discriminator",
    r"(muon/\d+)/mean$": r"\1/momentum_buffer",
}
_TENSORS = {
    "sgan": {
        r"^losses/features$": "losses/gram",
        r"^losses/pattern$": "losses/periodic",
        _GENERATOR + r"first\.": r"\1input_convs.",
        _GENERATOR + r"beat\.": r"\1periodic_convs.",
        _GENERATOR + r"rest\.": r"\1blocks.",
        _GENERATOR + r"last\.": r"\1to_image.",
        _GENERATOR + r"orders$": r"\1harmonics",
    },
    "dcgan": {
        r"^losses/rebuilding$": "losses/reconstruction",
        r"^losses/distance$": "losses/feature_distance",
        r"^learner/best/": "learner/best_generator/",
        r"^learner/places/": "learner/latent_codes/",
        r"^learner/kin/places$": "learner/kin/latent_codes",
        r"^learner/kin/": "learner/clusters/",
        r"/family$": "/cluster_of",
        r"/along$": "/axial_position",
        _GENERATOR + r"keys$": r"\1anchor_keys",
        _GENERATOR + r"moves$": r"\1anchor_offsets",
        _GENERATOR + r"spread\.": r"\1project.",
        _GENERATOR + r"near\.": r"\1stem.",
        _GENERATOR + r"whole\.": r"\1global_context.",
        _DISCRIMINATOR + r"near\.": r"\1shallow.",
        _DISCRIMINATOR + r"far\.": r"\1deep.",
        _DISCRIMINATOR + r"patch\.": r"\1patch_head.",
        _DISCRIMINATOR + r"whole\.": r"\1global_head.",
        _DISCRIMINATOR + r"classes$": r"\1class_embedding",
        _DISCRIMINATOR + r"balance$": r"\1score_weights",
    },
    "pix2pix": {
        r"^learner/(muon|adam)/": r"learner/generator_\1/",
        _GENERATOR + r"narrow\.": r"\1reduce.",
    },
}
# Facts: the path to a key, and its new name.
_FACTS = {
    "sgan": {
        "learner.settings.detail": "quilting",
        "learner.settings.preset.critic": "discriminator_width",
        "learner.settings.preset.stages": "feature_stages",
        "learner.settings.preset.adversarial": "adversarial_weight",
    },
    "dcgan": {
        "learner.settings.preset.critic": "discriminator_widths",
        "learner.record.due": "next_step",
        "learner.record.least": "best_distance",
        "learner.record.best": "best_step",
        "learner.record": "validation",
    },
    "pix2pix": {"learner.settings.preset.adversarial": "adversarial_weight"},
}


def migrate(saved: Checkpoint) -> Checkpoint:
    return _without_default_minutes(_renamed(saved)) if saved.format == 1 else saved


def _without_default_minutes(saved: Checkpoint) -> Checkpoint:
    """A preset once held a budget in minutes, which was no cap that the user chose."""
    facts = copy.deepcopy(saved.facts)
    default = facts["learner"].get("settings", {}).get("preset", {}).pop("minutes", None)
    if facts["run"]["budget"] == {"minutes": default, "steps": None}:
        facts["run"]["budget"]["minutes"] = None
    return replace(saved, facts=facts)


def _renamed(saved: Checkpoint) -> Checkpoint:
    facts, tensors = copy.deepcopy(saved.facts), saved.tensors
    for path, name in {"run.inputs": "data_digest", **_FACTS[saved.kind]}.items():
        *parents, old = path.split(".")
        parent = reduce(getitem, parents, facts)
        parent[name] = parent.pop(old)
    for pattern, replacement in (_COMMON_TENSORS | _TENSORS[saved.kind]).items():
        tensors = {re.sub(pattern, replacement, name): each for name, each in tensors.items()}
    if saved.kind == "pix2pix":
        character = facts["learner"]["settings"]["character"]
        # Format 1's digest held Python's names. The frames are stored, so it is taken anew.
        frames = stored_frames(saved.under("learner"))
        facts["run"]["data_digest"] = frames_digest(character, *frames)
        loss = "cross_entropy" if character["paints"] else "l1"
        tensors[f"losses/{loss}"] = tensors.pop("losses/paint")
        if character["paints"]:  # its discriminator was stored, but never trained
            tensors = {name: each for name, each in tensors.items() if "discriminator" not in name}
    return Checkpoint(saved.kind, facts, tensors)
