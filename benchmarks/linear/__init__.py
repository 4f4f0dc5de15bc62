"""Linear plants either side of their thresholds, beside an estimate in floating point."""
