"""The rule format: structs, strict loading, histories."""
