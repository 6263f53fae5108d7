"""The text controller is a baseline for the tokenizer: it acts on a policy's thought, and not on a code."""
