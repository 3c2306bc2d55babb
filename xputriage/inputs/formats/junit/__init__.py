"""JUnit XML. `reader.read_junit` is the way in."""
