"""What a harness invokes: hdr-hook, its Python twin, and the plugins."""
