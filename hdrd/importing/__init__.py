"""Rules made from other tools' permission files, for `hdr import`. The formats are in `harnesses`."""
