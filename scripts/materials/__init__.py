"""The exemplars of the bundled materials, for scripts/build_materials.py."""
