from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load_own


def setup(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="Such as `telegram`.")],
    community: Annotated[
        str | None, typer.Option(help="Its name; by default, the group's.")
    ] = None,
    moderator: Annotated[
        list[str] | None, typer.Option(help="Whom to pair for private alerts. Repeat it.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Add a community, step by step. Stop the service first."""
    import asyncio

    from monitor.service.setup import set_up

    settings, registry = load_own(context, config)
    asyncio.run(set_up(settings, registry, source, community, moderator or []))
