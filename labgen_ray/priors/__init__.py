"""Counting which classes tend to be foreground."""
