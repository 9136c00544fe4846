"""The only code that imports Ray. It runs the work that features hand it."""
