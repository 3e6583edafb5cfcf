"""Runs the engine over files of past messages, and measures its decisions."""
