"""Consent, intake, export, erasure and retention."""
