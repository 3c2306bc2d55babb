"""Brings what earlier releases stored up to date: reports, histories and test ids."""
