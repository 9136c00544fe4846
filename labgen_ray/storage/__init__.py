"""Paths on any filesystem, files that appear whole, output folders, and the rule for finished work."""
