"""Aligning two pictures."""
