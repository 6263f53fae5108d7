"""The stages: Beam wiring, the workspace and runners."""
