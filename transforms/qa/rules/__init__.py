"""Pairs that are derived from the game data and from play, without a model."""
