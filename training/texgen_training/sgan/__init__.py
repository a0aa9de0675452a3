"""A Spatial GAN: noise on a grid in, texture out."""
