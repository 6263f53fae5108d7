"""Pairs that a language model writes from pages."""
