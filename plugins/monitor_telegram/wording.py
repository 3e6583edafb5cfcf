"""Everything that the bot says is in en.toml and es.toml, or shared with the console."""

from monitor import Phrases

say = Phrases("monitor_telegram")
