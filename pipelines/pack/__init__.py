"""The stage that joins observations, texts, tokens and pairs into WebDataset shards."""
