"""One work tree's files, kept fresh."""
