"""The terminal host."""
