"""Crafter, a small 2D survival game, made to look like Minecraft to the pipeline."""
