"""What a tool call will do to which files, worked out without running it."""
