"""The empty scene of fixed-camera video, on a laptop or a Ray cluster."""
