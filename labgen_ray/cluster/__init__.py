"""The only code that imports Ray: start-up, actors, and one driver per job."""
