"""Finds the words that explain a message's score, so that they can be highlighted.

A detector may mark them itself. Otherwise each word is left out in turn, and those whose removal
lowers the score most are marked.
"""

import math
import re
from collections.abc import Sequence

from monitor.engine.core import Engine
from monitor.engine.reading import Results, readings
from monitor.plugin_api.results import Span

# These limits keep the cost of one message near that of a batch of ordinary messages.
FOCUS_WORDS = 20
MAX_WORDS = 400
MIN_DROP = 0.5  # in log odds
SHARE_OF_LARGEST = 0.4


def telling_words(engine: Engine, text: str, known: Results) -> list[Span]:
    """Return the spans of the important words, or [] if there is no sign or a reading fails."""
    found = {n: r for n, r in readings(known).items() if n in engine.readers and r.score >= 0.5}
    words = [match.span() for match in re.finditer(r"\S{1,40}", text)]
    if not found or not words:
        return []
    ranked = sorted(found, key=lambda name: (found[name].urgent, found[name].score), reverse=True)
    for name in ranked:
        # The words that made a message urgent come before any others.
        if found[name].urgent == found[ranked[0]].urgent and (own := engine.mark(name, text)):
            return own
    # A research-only detector may be paid for every text, and this takes dozens of variants.
    if (detector := next((n for n in ranked if n not in engine.research_only), None)) is None:
        return []

    def log_odds(variants: Sequence[Sequence[Span]]) -> list[float]:
        texts = [" ".join(text[a:b] for a, b in variant) for variant in variants]
        others: Results = dict.fromkeys(engine.readers.keys() - {detector})
        results = [readings(r).get(detector) for r in engine.read(texts, [others] * len(texts))]
        scores = [min(max(r.score, 1e-6), 1 - 1e-6) if r else math.nan for r in results]
        return [math.log(score / (1 - score)) for score in scores]

    if len(words) > MAX_WORDS:
        words = words[: MAX_WORDS // 2] + words[-MAX_WORDS // 2 :]
    if len(words) > FOCUS_WORDS:
        step = FOCUS_WORDS // 2
        windows = [
            words[start : start + FOCUS_WORDS] for start in range(0, len(words) - step, step)
        ]
        words = max(zip(log_odds(windows), windows, strict=True))[1]
    whole, *without = log_odds([words, *(words[:n] + words[n + 1 :] for n in range(len(words)))])
    drops = [whole - value for value in without]
    if not whole >= 0 or any(map(math.isnan, drops)):
        return []
    cutoff = max(MIN_DROP, SHARE_OF_LARGEST * max(drops))
    # If no single word matters, the words carry the meaning together, so all are marked.
    return [word for word, drop in zip(words, drops, strict=True) if drop >= cutoff] or words
