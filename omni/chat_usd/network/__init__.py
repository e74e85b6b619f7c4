"""Nodes, and the supervisor that routes between them. Knows nothing of USD."""
