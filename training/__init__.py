"""Scenes made from real backgrounds and cut-out objects, and the training of `auto`'s judge on them."""
