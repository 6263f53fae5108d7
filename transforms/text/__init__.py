"""Instructions, memories, captions and thoughts."""
