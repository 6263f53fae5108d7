"""The report on a pack: its figures, its exhibits and its page."""
