"""Machinery that every model shares."""
