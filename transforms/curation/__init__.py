"""Work out what exclusions and edits do to samples, and which play repeats other play."""
