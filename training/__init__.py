"""Models, their training and the worlds they play in. No Beam."""
