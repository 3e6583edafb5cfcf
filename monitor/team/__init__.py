"""Moderators' accounts, their permissions and the audit log."""
