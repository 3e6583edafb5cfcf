"""Which language a text is in, so that a model can keep to those where it was measured."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from monitor.text import normalise

# Short texts fit many languages. One is possible if it has this share of the top probability.
POSSIBLE = 1 / 5
ENOUGH_CHARS = 2000
LEAST_SHARE = 0.1  # of a training file, for the model to have learned that language


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _possible(text: str) -> list[str]:
    """The languages that the text may be in, the likeliest first."""
    ranked = _identifier().rank(normalise(text[-ENOUGH_CHARS:]))
    return [language for language, chance in ranked if chance >= POSSIBLE * ranked[0][1]]


def is_in(text: str, languages: Collection[str]) -> bool:
    return any(language in languages for language in _possible(text))


def languages_of(texts: Sequence[str]) -> list[str]:
    """The languages of a training file. If they are unclear it is empty, which allows any."""
    sample = [_possible(text) for text in texts[:: max(len(texts) // 500, 1)]]
    counts = Counter(possible[0] for possible in sample)
    found = {language for language, n in counts.items() if n >= LEAST_SHARE * len(sample)}
    covered = sum(1 for possible in sample if found.intersection(possible))
    return sorted(found) if covered >= (1 - LEAST_SHARE) * len(sample) else []
