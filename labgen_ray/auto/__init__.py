"""The default method: it needs no labels and no tuning. docs/auto.md explains its steps."""
