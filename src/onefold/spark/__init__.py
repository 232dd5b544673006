"""The main job on a Spark cluster. Spark moves the pieces; the steps are those of `spill`."""
