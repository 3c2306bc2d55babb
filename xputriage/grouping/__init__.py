"""Groups a run's failures by cause, and says when two errors are alike.

`classify` gives each failure its kind of error, and `identity` its own id. `merging` joins those
that `scoring` finds to have one cause, and `describe` and `advice` word each group. `groups` runs
these steps, and `saved` reuses the groups of saved reports.
"""
