"""Follows docs/guides/migrating.md in the projects' own workflows, with GitHub replaced by stand-ins."""
