"""Language models: one protocol, a local back end and a server back end."""
