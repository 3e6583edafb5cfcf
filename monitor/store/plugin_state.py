"""Keeps encrypted values for plugins across restarts."""

from typing import Any

from monitor.store.database import Transaction, read_only
from monitor.store.tables import PluginState


@read_only
def recall(tx: Transaction, name: str) -> Any:
    row = tx.session.get(PluginState, tx.keys.lookup("memo", name))
    return None if row is None else tx.keys.open(row.value, row.key)


def remember(tx: Transaction, name: str, value: Any) -> None:
    key = tx.keys.lookup("memo", name)
    tx.session.merge(PluginState(key=key, value=tx.keys.seal(value, key)))
