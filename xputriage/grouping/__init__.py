"""Groups a run's failures by cause, and says when two errors are alike.

`classify` gives each failure its kind of error, `groups` sorts the failures into groups by kind and
subject, and `describe` and `advice` word each group. `saved` reuses the groups of saved reports.
"""
