"""Language codes, and choosing one for a person."""

import re
from typing import Annotated

from pydantic import AfterValidator

from monitor.plugin_api.catalogs import languages


def _translated(code: str) -> str:
    if code not in languages():
        raise ValueError(f"there is no translation for it; use {', '.join(languages())}")
    return code


# A code such as "en". In a settings model it must be one of `languages()`.
Language = Annotated[str, AfterValidator(_translated)]

# The languages that the built-in detectors are trained on. A new translation does not change it.
LANGUAGES: dict[str, Language] = {"en": "en", "es": "es"}


def choose_language(*tags: str | None, default: Language) -> Language:
    """Return the language of the first tag, such as `es-MX`, that has a translation."""
    codes = (re.split("[-_;]", tag.strip().lower())[0] for tag in tags if tag)
    return next((code for code in codes if code in languages()), default)


def language_name(language: Language, written_in: Language) -> str:
    """Return a language's name, or its code if the name is not known."""
    from babel import Locale, UnknownLocaleError  # Slow to import.

    try:
        return Locale(language).get_language_name(written_in) or language
    except UnknownLocaleError:
        return language
