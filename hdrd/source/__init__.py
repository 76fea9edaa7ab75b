"""Where a repository gets hdr: the requirement that `hdr init` pins in `.hdr/source`."""
