"""Hydra's configuration; a package only so that it ships in the wheel."""
