"""The supported languages, and the crisis lines that members are given."""

from typing import Annotated, Literal

from pydantic import AfterValidator

Language = Literal["en", "es"]
LANGUAGES: dict[str, Language] = {"en": "en", "es": "es"}  # to look a code up

_LINES: dict[str, dict[Language, str]] = {
    "US": {
        "en": "United States: call or text 988, at any hour",
        "es": "Estados Unidos: llama al 988 y pulsa 2, a cualquier hora",
    },
    "GB": {
        "en": "United Kingdom: Samaritans, 116 123, free, at any hour",
        "es": "Reino Unido: Samaritans, 116 123, gratis, a cualquier hora",
    },
    "IE": {
        "en": "Ireland: Samaritans, 116 123, free, at any hour",
        "es": "Irlanda: Samaritans, 116 123, gratis, a cualquier hora",
    },
    "ES": {
        "en": "Spain: 024, free, at any hour",
        "es": "España: 024, gratis, a cualquier hora",
    },
    "MX": {
        "en": "Mexico: Línea de la Vida, 800 911 2000, free, at any hour",
        "es": "México: Línea de la Vida, 800 911 2000, gratis, a cualquier hora",
    },
    "AR": {
        "en": "Argentina: 0800-999-0091, free, at any hour",
        "es": "Argentina: 0800-999-0091, gratis, a cualquier hora",
    },
    # Its hours are not confirmed, so none are promised.
    "UG": {
        "en": "Uganda: Mental Health Uganda, 0800 21 21 21, free",
        "es": "Uganda: Mental Health Uganda, 0800 21 21 21, gratis",
    },
}
_ELSEWHERE: dict[Language, str] = {
    "en": "Other countries: findahelpline.com",
    "es": "Otros países: findahelpline.com",
}
COUNTRIES = tuple(_LINES)


def _country(code: str) -> str:
    code = "GB" if code.upper() == "UK" else code.upper()
    if code not in _LINES:
        raise ValueError(f"no crisis line is known for {code}; use {', '.join(_LINES)}")
    return code


Country = Annotated[str, AfterValidator(_country)]


def crisis_lines(countries: tuple[str, ...], language: Language) -> list[str]:
    """The lines of these countries, or of all if none is named, and where to find others."""
    return [*(_LINES[code][language] for code in countries or _LINES), _ELSEWHERE[language]]
