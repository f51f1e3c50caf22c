"""A file for each service, or part of one. Each is loaded for its `handles` and `kind`."""
