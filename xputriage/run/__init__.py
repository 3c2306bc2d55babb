"""`xputriage run`: runs the user's command in rounds, until every test has its true result."""
