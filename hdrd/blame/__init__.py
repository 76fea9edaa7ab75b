"""Whose change it is, and what follows. Nothing here reads a file, runs git or looks at a clock."""
