"""The page, tables, charts and progress bar that every job shares."""
