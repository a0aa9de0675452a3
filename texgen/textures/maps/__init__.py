"""A material's other maps. `derive.derive_maps` makes those that it lacks."""
