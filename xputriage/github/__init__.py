"""GitHub: its REST API, comments, issues and artifacts, and the job in GitHub Actions.

Only `client` and `errors` import requests. `context` and `actions` must not load them.
"""
