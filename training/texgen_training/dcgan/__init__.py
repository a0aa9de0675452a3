"""A DCGAN for small sets of sprites."""
