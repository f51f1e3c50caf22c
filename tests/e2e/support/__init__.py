"""Helpers that the end-to-end tests import."""
