"""Measurements that docs/benchmarks.md quotes. Run them as `python -m benchmarks.NAME`."""
