"""The stage that writes instructions, memories, captions and thoughts."""
