"""Ranked search and duplicate detection, over a disposable cache."""
