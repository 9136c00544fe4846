"""What numba lacks for the kernels: explicit vectors, raw addresses and prefetching."""
