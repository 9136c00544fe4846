"""A current background for each of many cameras whose recorders write short files."""
