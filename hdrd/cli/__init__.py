"""The hdr command: one module per command."""
