"""Fixes by hand: a region taken from a frame, or removed."""
