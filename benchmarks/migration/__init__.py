"""Follows the migration guide in the projects' own workflows, with GitHub replaced by stand-ins."""
