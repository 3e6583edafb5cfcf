import json
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from monitor.cli.common import ConfigOption, load_own, note, print_table
from monitor.plugin_api.errors import InputError

if TYPE_CHECKING:
    from monitor.config import Config
    from monitor.store.database import Transaction

T = TypeVar("T")


def invite(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The name that they will sign in with.")],
    admin: Annotated[bool, typer.Option("--admin", help="Let them manage the team.")] = False,
    community: Annotated[
        list[str] | None,
        typer.Option(
            help="A community to moderate. Repeat it for several. Admins get all by default."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Print a one-time link for choosing a console password."""
    from monitor.team import accounts

    settings, _ = load_own(context, config)

    def work(tx: "Transaction") -> str:
        moderator = accounts.named(tx, name)
        if admin or community:
            moderator = accounts.appoint(tx, name, admin, community or None)
        elif moderator is None:
            raise InputError("a new account needs --admin or --community")
        return accounts.issue_token(tx, "invitation", moderator.id)

    link = settings.console(f"/join/{_in_store(settings, work)}")
    note(f"Give this to {name} privately. It works once, within two days, while the service runs:")
    print(link)


def moderators(
    context: typer.Context,
    remove: Annotated[
        int | None, typer.Option(metavar="ID", help="Remove this moderator's access at once.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """List the moderators, or remove one."""
    from monitor.team import accounts

    def work(tx: "Transaction") -> list[tuple[str, ...]]:
        if remove is not None:
            if not 0 < remove < 2**31 or accounts.get(tx, remove) is None:
                raise InputError(f"no moderator has the id {remove}")
            accounts.remove(tx, remove)
        return [
            (
                str(m.id),
                "".join(filter(str.isprintable, m.name)),
                "admin" if m.admin else "moderator",
                "all" if m.communities is None else ", ".join(m.communities),
                ", ".join(m.handles),
            )
            for m in accounts.team(tx)
        ]

    rows = _in_store(load_own(context, config)[0], work)
    print_table(("id", "name", "role", "communities", "paired with"), rows)


def export(
    context: typer.Context,
    community: Annotated[str, typer.Argument(help="The community's name.")],
    user: Annotated[
        str, typer.Argument(help="The member's platform id. On Reddit, their name in lower case.")
    ],
    config: ConfigOption = None,
) -> None:
    """Print everything stored about one member as JSON. Give it only to that member."""
    from monitor.members.export import export
    from monitor.store.database import read_only

    work = read_only(lambda tx: export(tx, community, user))
    found = _in_store(load_own(context, config)[0], work)
    if found is None:
        raise InputError("nothing is kept about that member")
    print(json.dumps(found, indent=2))


def _in_store(config: "Config", work: Callable[["Transaction"], T]) -> T:
    import asyncio

    from monitor.store.database import Store

    with closing(Store(config, exclusive=False)) as store:
        return asyncio.run(store.run(work))
