"""Keep what a user excludes and corrects, select samples by a condition, and store the near-duplicates."""
