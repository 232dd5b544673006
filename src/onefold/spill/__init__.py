"""The main job on tables too large for memory: the same stages, run on one part after another."""
