"""The quality gate: read the shards back in Beam, and judge them with Great Expectations."""
