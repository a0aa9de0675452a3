"""Paint line art as a character's finished frames are painted."""
