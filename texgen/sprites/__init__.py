"""New sprites from a set of them: arrays only."""
