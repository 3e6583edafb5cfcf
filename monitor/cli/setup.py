from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load_own


def setup(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="The platform, such as `telegram`.")],
    community: Annotated[
        str | None, typer.Option(help="The community's name. By default, the group's name.")
    ] = None,
    moderator: Annotated[
        list[str] | None,
        typer.Option(help="A moderator to pair for private alerts. Repeat it for several."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Add a community, step by step. Stop the service first."""
    import asyncio

    from monitor.service.setup import set_up

    settings, registry = load_own(context, config)
    asyncio.run(set_up(settings, registry, source, community, moderator or []))
