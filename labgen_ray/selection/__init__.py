"""The papers' window, selection and median, in tiles, and their kernels."""
