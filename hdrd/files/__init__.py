"""Files and paths: views of them, globs, scopes, patterns and atomic writes."""
