"""Serve the corpus to a web browser on this machine, with Flask and the report's own viewer."""
