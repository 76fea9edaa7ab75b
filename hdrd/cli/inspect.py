"""`hdr inspect`."""

from hdrd.cli.check import checking

command = checking(save=False)
