"""Console logs of pytest and unittest. `reader.read_log` is the way in."""
