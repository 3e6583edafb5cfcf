"""Runs a source's guided set-up on the real database, without starting the service."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from monitor.config import Config, write_setting
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.registry import Registry
from monitor.service.core import Service
from monitor.store.database import Store, Transaction
from monitor.team import accounts


@dataclass(frozen=True)
class _Setup:
    """Implements `monitor.Setup`."""

    name: str | None
    config: Config
    store: Store
    source: str
    moderators: Sequence[str]

    def write(self, community: str, table: dict[str, Any]) -> None:
        write_setting(self.config.file, ("plugins", self.source, "communities"), community, table)

    async def pairing_codes(self, community: str) -> dict[str, str]:
        def code(tx: Transaction, name: str) -> str:
            known = accounts.named(tx, name)
            if known is None or not known.serves(community):
                before = (known and known.communities) or ()
                known = accounts.appoint(
                    tx, name, bool(known and known.admin), [*before, community]
                )
            return accounts.issue_token(tx, "pairing", known.id)

        return {name: await self.store.run(code, name) for name in self.moderators}


async def set_up(
    config: Config, registry: Registry, source: str, name: str | None, moderators: Sequence[str]
) -> None:
    config = config.with_plugin(registry.sources[source].name)
    with closing(Store(config)) as store:
        service = Service(config, registry, store)
        if source not in service.sources:
            raise InputError(f"source {source} {service.health.problems[f'source {source}']}")
        connection = service.sources[source]
        try:
            try:
                plugin = await connection.connected()
            except Exception as error:
                raise InputError(f"cannot connect to {source}: {describe(error)}") from None
            await plugin.set_up(_Setup(name, config, store, source, moderators))
        finally:
            await connection.close()
