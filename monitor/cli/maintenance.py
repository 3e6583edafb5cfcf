from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load_own
from monitor.plugin_api.errors import InputError


def doctor(context: typer.Context, config: ConfigOption = None) -> None:
    """Check a set-up, and say how to mend it. The service may be running."""
    import asyncio
    import logging

    from monitor.service.doctor import run_checks

    async def problems() -> int:
        count = 0
        async for subject, problem in run_checks(*load_own(context, config)):
            print(
                f"PROBLEM  {subject}: {problem}" if problem else f"ok       {subject}", flush=True
            )
            count += bool(problem)
        return count

    log = logging.getLogger("monitor.plugin_api.health")
    log.disabled = True  # each would be said twice
    try:
        count = asyncio.run(problems())
    finally:
        log.disabled = False
    if count:
        raise InputError(f"{count} {'problems' if count > 1 else 'problem'} found")


def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new file.")],
    config: ConfigOption = None,
) -> None:
    """Copy the database, still encrypted. The service may be running."""
    from monitor.store.backup import back_up

    members = back_up(load_own(context, config)[0], file)
    print(f"Wrote {file}, with {members:,} members. It opens only with the key: keep them apart.")


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="From `monitor backup`.")],
    config: ConfigOption = None,
) -> None:
    """Fill a new database from a backup."""
    from monitor.store import backup

    members = backup.restore(load_own(context, config)[0], file)
    print(f"Restored {members:,} members.")
    print("Whoever has opted out since the backup is back, and so is any moderator removed since.")
    print("Tell your communities, so that they can opt out again, and run `monitor moderators`.")


def rotate_key(context: typer.Context, config: ConfigOption = None) -> None:
    """Replace the key file. Stop the service first."""
    from monitor.store import key_rotation

    kept = key_rotation.rotate_key(load_own(context, config)[0])
    print("The key file is new: back it up, and give it to any standby.")
    print(f"The old one is {kept}. Only earlier backups need it; delete it with them.")
