"""A message's telling words: as a detector marks them, or else found by leaving some out."""

import math
import re
from collections.abc import Sequence

from monitor.engine.core import Engine, Results, readings
from monitor.plugin_api.results import Span

# These bound the work: one message takes about as long as a batch of ordinary ones.
FOCUS_WORDS = 20
MOST_WORDS = 400
LEAST_DROP = 0.5  # in log odds
SHARE_OF_LARGEST = 0.4


def telling_words(engine: Engine, text: str, known: Results) -> list[Span]:
    """Where in the text they are. Nothing if the message shows no sign, or a reading fails."""
    found = {n: r for n, r in readings(known).items() if n in engine.readers and r.score >= 0.5}
    words = [match.span() for match in re.finditer(r"\S{1,40}", text)]
    if not found or not words:
        return []
    ranked = sorted(found, key=lambda name: (found[name].urgent, found[name].score), reverse=True)
    detector = ranked[0]
    for name in ranked:
        # The words that made a message urgent come before any others.
        if found[name].urgent == found[detector].urgent and (own := engine.mark(name, text)):
            return own

    def odds(variants: Sequence[Sequence[Span]]) -> list[float]:
        texts = [" ".join(text[a:b] for a, b in variant) for variant in variants]
        others: Results = dict.fromkeys(engine.readers.keys() - {detector})
        results = [readings(r).get(detector) for r in engine.read(texts, [others] * len(texts))]
        scores = [min(max(r.score, 1e-6), 1 - 1e-6) if r else math.nan for r in results]
        return [math.log(score / (1 - score)) for score in scores]

    if len(words) > MOST_WORDS:
        words = words[: MOST_WORDS // 2] + words[-MOST_WORDS // 2 :]
    if len(words) > FOCUS_WORDS:
        step = FOCUS_WORDS // 2
        windows = [
            words[start : start + FOCUS_WORDS] for start in range(0, len(words) - step, step)
        ]
        words = max(zip(odds(windows), windows, strict=True))[1]
    whole, *without = odds([words, *(words[:n] + words[n + 1 :] for n in range(len(words)))])
    drops = [whole - value for value in without]
    if not whole >= 0 or any(map(math.isnan, drops)):
        return []
    least = max(LEAST_DROP, SHARE_OF_LARGEST * max(drops))
    # Where no one word matters, they say it together.
    return [word for word, drop in zip(words, drops, strict=True) if drop >= least] or words
