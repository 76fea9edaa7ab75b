"""Predicts a shell command by interpreting it over a view of the files."""
