"""The `labgen` tool."""
