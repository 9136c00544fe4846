"""The setup file: all that belongs to one video or camera."""
