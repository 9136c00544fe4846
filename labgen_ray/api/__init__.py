"""What users import, from `labgen_ray` itself. None of it starts Ray."""
