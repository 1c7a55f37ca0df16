"""Stored trials as one HTML page."""
