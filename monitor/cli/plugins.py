import typer

from monitor.cli.common import ConfigOption, load, print_table
from monitor.errors import InputError


def plugins(context: typer.Context, config: ConfigOption = None) -> None:
    """List the installed plugins."""
    _, registry = load(context, config)
    rows = [
        (kind.word, name, (cls.__doc__ or "").strip().partition("\n")[0])
        for kind in registry.kinds()
        for name, cls in sorted(kind.items())
    ]
    print_table(("kind", "name", "what it does"), rows)
    if registry.broken:
        raise InputError(f"these plugins are broken: {', '.join(registry.broken)}")
