"""The formats of known-failure and skip lists. One module reads, writes and prunes each.

They share `comments`, for what a `#` comment says, and `edits`, for changing a list in place.
"""
