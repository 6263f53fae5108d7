"""Run Luanti (Minetest), a first-person world of blocks, one tick at a time."""
