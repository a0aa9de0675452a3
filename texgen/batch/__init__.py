"""Build all of a game's assets from one TOML file."""
