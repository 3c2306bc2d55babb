"""What an error's text says: what was raised, which parts vary, and its status codes."""
