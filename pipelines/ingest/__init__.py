"""The ingest stage: sources become trunks."""
