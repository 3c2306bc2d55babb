// No line runs anything.
