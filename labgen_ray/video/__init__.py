"""`open_video`, the readers behind it, and the writers."""
