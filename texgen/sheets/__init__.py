"""Sprite sheets: slice, align and pack. Arrays only; engines/ has one writer a file."""
