"""The paper's search over N and S."""
