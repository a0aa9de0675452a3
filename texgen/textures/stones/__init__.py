"""Synthesis by whole stones: bricks, tiles, setts and boards, each with its half of the joint."""
