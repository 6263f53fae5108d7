"""The stage that writes questions and answers."""
