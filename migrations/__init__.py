"""Alembic migrations. The service applies them at start."""
