"""The parts of pytest's console output."""
