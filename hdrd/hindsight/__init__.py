"""What rules would have done to past sessions and commits, for `hdr try`. Nothing is run or stored."""
