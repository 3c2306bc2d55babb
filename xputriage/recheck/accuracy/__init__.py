"""The `accuracy` probe: is the kernel wrong, or the tolerance too tight?"""
