"""Backgrounds: of one video on this machine, or of a dataset."""
