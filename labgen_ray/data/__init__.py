"""Storage, video and frame readers, and dataset layouts."""
