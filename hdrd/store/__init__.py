"""What hdr remembers of a work tree: baseline, kept content, the audit log."""
