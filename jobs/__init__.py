"""One thin Hydra entry point per job."""
