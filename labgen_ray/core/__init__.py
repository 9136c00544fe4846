"""What every package shares: arrays, frames, settings, progress and hosts."""
