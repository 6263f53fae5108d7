"""Check a text against what happened: words become things, sentences become claims, and claims meet the facts."""
