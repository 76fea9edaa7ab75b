"""One event in, one verdict out; who changed what."""
