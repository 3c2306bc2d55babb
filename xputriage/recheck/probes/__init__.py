"""The programs that touch a device, one attempt to a process.

They run in the user's Python, where xputriage need not be installed, so they import only the
standard library, each other, torch and triton. Each has `run(**arguments)` and reports through
`notes.note`; what its notes mean is decided by the parent, in `checks/`.
"""
