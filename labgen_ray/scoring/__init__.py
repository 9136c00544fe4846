"""The metrics of backgrounds and of masks, and their averages and rankings."""
