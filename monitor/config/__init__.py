"""The settings in config.toml."""

from monitor.config.settings import (
    Config,
    EngineSettings,
    ReplaySettings,
    RetentionSettings,
    ServiceSettings,
    write_setting,
)

__all__ = [
    "Config",
    "EngineSettings",
    "ReplaySettings",
    "RetentionSettings",
    "ServiceSettings",
    "write_setting",
]
