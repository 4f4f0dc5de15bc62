"""Large inputs of each kind, and what they cost."""
