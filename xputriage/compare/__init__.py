"""Compares a run with its lists, its baseline, its other platforms and a reference run.

`gate.apply_gate` is the place to start. Its first rule: no real failure is lost or excused.
"""
