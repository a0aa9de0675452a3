"""Which objects are one figure: by parents, constraints, deforming modifiers and drivers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

# These aim an object at another or stand it on another, and make it no part of that.
_LOOSE = {"TRACK_TO", "DAMPED_TRACK", "LOCKED_TRACK", "FLOOR", "SHRINKWRAP"}
# Modifiers by which another object moves the vertices, and the property that names it.
_DEFORMERS = {
    **dict.fromkeys(("ARMATURE", "HOOK", "LATTICE", "CURVE", "MESH_DEFORM", "CAST"), "object"),
    **dict.fromkeys(("SURFACE_DEFORM", "SHRINKWRAP"), "target"),
    "SIMPLE_DEFORM": "origin",
    "WARP": "object_to",
}

Graph = dict[Any, set[Any]]


def figures(
    selected: Collection[Any], objects: Iterable[Any], drawn: Collection[Any], uses: Graph
) -> list[list[Any]]:
    """The objects of each selected figure, its root first.

    drawn: the objects with a surface that a render can show. uses: data-block -> those it uses.
    """
    carriers = {each: list(_carriers(each)) for each in objects}
    rigs = {each: _rig_above(each, carriers) for each in selected}
    roots = {rig or each for each, rig in rigs.items()}
    carried: Graph = defaultdict(set)
    for each, own in carriers.items():
        for carrier in own:
            carried[carrier].add(each)

    def members(root: Any, joining: Iterable[Any] = ()) -> list[Any]:
        first = carried[root]
        if not (_is_rig(root) or root in drawn):  # a lattice or a path may serve many figures
            first = {each for each in first if root in _parents(each)}
        below = reachable([*first, *joining], carried.__getitem__)
        return [root, *sorted(set(below) - {root}, key=lambda each: each.name)]

    found = {root: members(root) for root in roots}
    for rig in filter(_is_rig, roots):
        held = set(_targets(_bone_constraints(rig)))
        props = (each for each in roots if each in drawn)
        parts = {*found[rig], rig.data}
        found[rig] = members(rig, [p for p in props if p in held or _reads(p, uses) & parts])
    kept, taken = [], set[Any]()
    # The largest first, since it holds those that it carries. Of two that hold each other, a rig.
    for root in sorted(roots, key=lambda each: (-len(found[each]), not _is_rig(each), each.name)):
        if root not in taken:
            kept.append(found[root])
            taken.update(found[root])
    return sorted(kept, key=lambda figure: figure[0].name)


def reachable(starts: Iterable[Any], following: Callable[[Any], Iterable[Any]]) -> list[Any]:
    """Breadth first, with the starts."""
    found = list(dict.fromkeys(starts))
    known = set(found)
    for each in found:
        new = [other for other in dict.fromkeys(following(each)) if other not in known]
        found += new
        known.update(new)
    return found


def _is_rig(each: Any) -> bool:
    return bool(each.type == "ARMATURE")


def _rig_above(member: Any, carriers: dict[Any, list[Any]]) -> Any:
    """The nearest armature that moves it, which may be itself."""
    return next(filter(_is_rig, reachable([member], lambda each: carriers.get(each, []))), None)


def _carriers(member: Any) -> Iterator[Any]:
    """The objects that it is a part of."""
    for modifier in member.modifiers:
        name = _DEFORMERS.get(modifier.type.removeprefix("GREASE_PENCIL_"))
        if name and (target := getattr(modifier, name)):
            yield target
    if member.parent:
        yield member.parent
    yield from _targets(_in_force(member, member.constraints))
    yield from filter(_is_rig, _targets(_bone_constraints(member)))


def _parents(member: Any) -> set[Any]:
    constraints = (each for each in member.constraints if each.type == "CHILD_OF")
    return {member.parent, *_targets(_in_force(member, constraints))}


def _reads(member: Any, uses: Graph) -> set[Any]:
    """What its drivers, its other modifiers and its geometry nodes take values from."""
    loose = {getattr(each, "target", None) for each in member.constraints}
    groups = (getattr(modifier, "node_group", None) for modifier in member.modifiers)
    own = [member, member.data, getattr(member.data, "shape_keys", None), *groups]
    return {used for block in own for used in uses.get(block, ())} - loose


def _bone_constraints(member: Any) -> Iterator[Any]:
    bones = member.pose.bones if member.pose else []
    return _in_force(member, (each for bone in bones for each in bone.constraints))


def _in_force(owner: Any, constraints: Iterable[Any]) -> Iterator[Any]:
    """One that is off now may be keyed on, as when a sword is picked up."""
    return (c for c in constraints if (c.enabled and c.influence) or owner.animation_data)


def _targets(constraints: Iterable[Any]) -> Iterator[Any]:
    for constraint in (each for each in constraints if each.type not in _LOOSE):
        for each in constraint.targets if constraint.type == "ARMATURE" else [constraint]:
            if target := getattr(each, "target", None):
                yield target
