"""Routing, the outbox and delivery."""
