"""Searching code by its syntax tree, with ast-grep."""
