"""Measure a corpus from its shards, and say what it is expected to meet."""
