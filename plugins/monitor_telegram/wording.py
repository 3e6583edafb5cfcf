"""Everything that the bot says is in en.toml and es.toml, or shared with the console."""

from monitor import Language, Phrases

LANGUAGES: dict[str, Language] = {"en": "en", "es": "es"}

say = Phrases("monitor_telegram")
