"""Scoring and ranking finished results."""
