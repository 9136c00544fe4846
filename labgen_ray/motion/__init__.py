"""What moved in a video."""
