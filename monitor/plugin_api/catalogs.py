"""Loads a package's translation files, and formats the phrases in them.

A package has one Fluent file for each language, such as `en.ftl`. The phrase `heading.urgent` is
the Fluent message `heading-urgent`. A message that has only attributes is a list of sentences.
"""

import logging
import re
import secrets
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from fluent.runtime.resolver import Pattern

log = logging.getLogger(__name__)

SHARED_PACKAGE = "monitor.plugin_api.wording"
ENGLISH = "en"
# Fluent refuses to insert more than 2,500 characters, so longer values are inserted afterwards.
LONG_VALUE_CHARS = 500
_FILE_NAME = re.compile(r"([a-z]{2,3})\.ftl")

Text = str | list[str]


class Catalog(Protocol):
    """The phrases of one package in one language."""

    def get(self, phrase: str, values: Mapping[str, object] | None) -> Text | None:
        """Return the phrase, or None if it is missing or cannot be formatted with these values.

        If `values` is None, each variable is left in the text as `{name}`.
        """


class FluentCatalog:
    def __init__(self, name: str, language: str, source: str) -> None:
        # Imported here because Babel is slow to import, and most commands translate nothing.
        from fluent.runtime import FluentBundle, FluentResource
        from fluent.syntax.ast import Junk

        self._name = name
        self._placeholders = {found: f"{{{found}}}" for found in re.findall(r"\$(\w+)", source)}
        # Isolation would add invisible characters to commands and links that people copy.
        self._bundle = FluentBundle([language, ENGLISH], use_isolating=False)
        resource = FluentResource(source)
        self._bundle.add_resource(resource)
        for entry in resource.body:
            if isinstance(entry, Junk):
                log.warning("%s: cannot parse %r", name, (entry.content or "")[:40])

    def get(self, phrase: str, values: Mapping[str, object] | None) -> Text | None:
        key = phrase.replace(".", "-")
        if not self._bundle.has_message(key):
            return None
        message = self._bundle.get_message(key)
        given = self._placeholders if values is None else values
        try:
            if message.value:
                return self._format(message.value, given)
            return [self._format(item, given) for item in message.attributes.values()]
        except ValueError:
            log.warning("%s: cannot format %s; check its variables", self._name, key)
            return None

    def _format(self, pattern: "Pattern", values: Mapping[str, object]) -> str:
        arguments = {name: _argument(value) for name, value in values.items()}
        long_values = {}
        for name, value in arguments.items():
            if isinstance(value, str) and len(value) > LONG_VALUE_CHARS:
                arguments[name] = marker = secrets.token_hex(16)
                long_values[marker] = value
        text, errors = self._bundle.format_pattern(pattern, arguments)
        if errors or not isinstance(text, str):
            raise ValueError
        for marker, value in long_values.items():
            text = text.replace(marker, value)
        return text


def _argument(value: object) -> object:
    from fluent.runtime.types import fluent_number

    if type(value) is int or isinstance(value, float):
        return fluent_number(value, useGrouping=False)  # Case 1234 must not become "1,234".
    return str(value)


class TomlCatalog:
    """A plugin's `en.toml`: `str.format` templates without plurals, in optional tables."""

    def __init__(self, source: str) -> None:
        self._phrases: dict[str, Any] = {}
        for name, value in tomllib.loads(source).items():
            if isinstance(value, dict):
                self._phrases |= {f"{name}.{key}": text for key, text in value.items()}
            else:
                self._phrases[name] = value

    def get(self, phrase: str, values: Mapping[str, object] | None) -> Text | None:
        found: Text | None = self._phrases.get(phrase)
        if found is None or values is None:
            return found
        if isinstance(found, list):
            return [item.format(**values) for item in found]
        return str(found).format(**values)


@cache
def catalog(package: str, language: str) -> Catalog | None:
    """Return a package's phrases in a language, or None if it has no file for that language."""
    folder = files(package)
    if (file := folder / f"{language}.ftl").is_file():
        return FluentCatalog(f"{package}/{file.name}", language, file.read_text("utf-8-sig"))
    if (file := folder / f"{language}.toml").is_file():
        return TomlCatalog(file.read_text("utf-8-sig"))
    return None


@cache
def languages() -> tuple[str, ...]:
    """Return the code of each language that the host has a translation file for, English first."""
    names = (_FILE_NAME.fullmatch(file.name) for file in files(SHARED_PACKAGE).iterdir())
    return (ENGLISH, *sorted({name[1] for name in names if name} - {ENGLISH}))


def translate(
    package: str, language: str, phrase: str, values: Mapping[str, object] | None
) -> Text | None:
    """Look in the package and then in the shared files, and in each fall back to English."""
    for owner in dict.fromkeys((package, SHARED_PACKAGE)):
        for code in dict.fromkeys((language, ENGLISH)):
            phrases = catalog(owner, code)
            if phrases and (text := phrases.get(phrase, values)) is not None:
                return text
    return None
