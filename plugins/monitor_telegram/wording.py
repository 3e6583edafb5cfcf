"""The bot's text, from this package's `.ftl` files and the host's shared ones."""

from monitor import Phrases

say = Phrases("monitor_telegram")
