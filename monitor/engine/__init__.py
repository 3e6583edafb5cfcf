"""Texts to readings to decisions. The service and replay both run this, and only this."""
