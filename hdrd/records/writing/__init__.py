"""Creating and changing records, touching only the lines that have to change."""
