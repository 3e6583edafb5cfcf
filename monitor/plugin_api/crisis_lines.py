"""The crisis lines that members are given. Their text is in the shared translation files."""

from typing import Annotated

from pydantic import AfterValidator

from monitor.plugin_api.catalogs import SHARED_PACKAGE, translate
from monitor.plugin_api.languages import Language

COUNTRIES = ("US", "GB", "IE", "ES", "MX", "AR", "UG")


def _country(code: str) -> str:
    code = "GB" if code.upper() == "UK" else code.upper()
    if code not in COUNTRIES:
        raise ValueError(f"no crisis line is known for {code}; use {', '.join(COUNTRIES)}")
    return code


Country = Annotated[str, AfterValidator(_country)]


def crisis_lines(countries: tuple[str, ...], language: Language) -> list[str]:
    """Return the lines of these countries, or of all if none is named, and where to find others."""
    codes = (*(countries or COUNTRIES), "elsewhere")
    lines = (translate(SHARED_PACKAGE, language, f"crisis_line.{code}", {}) for code in codes)
    return [line for line in lines if isinstance(line, str)]
