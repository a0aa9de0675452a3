"""Autotile sets: the tiles in which one terrain meets another."""
