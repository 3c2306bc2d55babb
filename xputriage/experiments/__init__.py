"""Runs tests again, and judges what they show."""
