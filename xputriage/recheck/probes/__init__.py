"""The programs that touch a device, one attempt to a process. `launch.py` lists and starts them.

They run in the user's Python, where xputriage need not be installed. So they import only the
standard library and each other, and torch, triton or pytest where they need them. Each reports
through `notes.note`. The parent process decides what the notes mean.
"""
