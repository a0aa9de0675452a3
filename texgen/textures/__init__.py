"""Seamless textures and their PBR maps, from photos or from trained models."""
