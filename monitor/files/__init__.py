"""Reads the files that users provide (messages, labels and posts), and writes tables and charts."""
