"""Markdown decision records: reading, writing, search, lint."""
