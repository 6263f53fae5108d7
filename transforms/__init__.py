"""Plain functions over the records. No Beam, no torch."""
