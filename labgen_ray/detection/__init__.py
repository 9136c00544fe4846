"""From a frame and its scene to a mask and objects."""
