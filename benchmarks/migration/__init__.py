"""Follows docs/migrating.md in the projects' own workflows, with GitHub replaced by stand-ins."""
