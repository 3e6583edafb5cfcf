"""The text of modmail, from this package's `.ftl` files and the host's shared ones."""

from monitor import Phrases

say = Phrases("monitor_reddit")
