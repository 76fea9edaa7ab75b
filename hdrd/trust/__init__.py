"""Evidence, claims and scores."""
