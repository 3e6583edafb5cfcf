"""Drafts a migration from the changes to the tables.

Usage: python -m monitor_migrations "What it is for"
"""

import sys

from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

from monitor.store.database import alembic_config, migrate

with create_engine("sqlite://").begin() as connection:
    migrate(connection)
    config = alembic_config(connection)
    number = len(list(ScriptDirectory.from_config(config).walk_revisions())) + 1
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
