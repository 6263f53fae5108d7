"""Questions and answers about the game."""
