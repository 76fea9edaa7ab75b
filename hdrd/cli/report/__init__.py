"""The page that `hdr explain` writes: one file, with no script and nothing to fetch."""
