"""Reading and writing the settings files that make a harness run hdr."""
