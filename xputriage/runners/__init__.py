"""The test runners, and the commands that run a test again."""
