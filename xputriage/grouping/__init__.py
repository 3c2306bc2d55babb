"""Groups a run's failures by cause, and says when two errors are alike."""
