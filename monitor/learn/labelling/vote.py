"""The Longformer paper's labelling: a vote of a keyword score, a zero-shot model and an expert."""

import tomllib
from collections import Counter
from importlib.resources import files

from monitor.files.cells import label_key
from monitor.files.table import Record
from monitor.plugin_api.errors import InputError
from monitor.text import plain_words, terms_pattern

# The lowest score of each severity band, as Beck's inventory is usually interpreted.
BANDS = {"normal": 0, "mild": 11, "borderline": 17, "moderate": 21, "severe": 31, "extreme": 41}
MERGED = {"borderline": "mild", "extreme": "severe"}
_OTHER_NAMES = dict.fromkeys(("minimum", "minimal", "none", "not depression"), "normal")
_HYPOTHESES = {band: f"{band} depression" for band in BANDS} | {"normal": "no depression"}


class Inventory:
    """Scores a text by keywords for the 21 topics in inventory.toml."""

    def __init__(self) -> None:
        topics = tomllib.loads((files(__package__) / "inventory.toml").read_text("utf-8"))
        self._topics = [list(map(terms_pattern, levels)) for levels in topics.values()]

    def score(self, text: str) -> int:
        """Return 0 to 63. As in a questionnaire, each topic counts once, at its highest level."""
        words = plain_words(text)
        return sum(
            max((n for n, cues in enumerate(levels, 1) if cues.search(words)), default=0)
            for levels in self._topics
        )


def band_of(score: int) -> str:
    return [band for band, start in BANDS.items() if score >= start][-1]


class ZeroShot:
    """Uses an entailment model to choose the band that best follows from a text."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModelForSequenceClassification, pipeline

        from monitor.learn.encoder import pretrained
        from monitor.learn.supervised import training_device

        tokenizer, model = pretrained(AutoModelForSequenceClassification, name)
        model.config.label2id = {label: n for n, label in model.config.id2label.items()}
        if not any(label.lower().startswith("entail") for label in model.config.label2id):
            raise InputError(f"{name} is not an entailment model")
        self._classify = pipeline(
            "zero-shot-classification", model, tokenizer=tokenizer, device=training_device()
        )

    def band(self, text: str) -> str:
        if not text:
            return "normal"
        ranked = self._classify(
            text, list(_HYPOTHESES.values()), hypothesis_template="The writer has {}."
        )
        return next(band for band, words in _HYPOTHESES.items() if words == ranked["labels"][0])


def expert_band(record: Record, column: str) -> str:
    """Return the expert's band for this row, or "" if the cell is empty."""
    if not record[column]:
        return ""
    key = label_key(record, column)
    if _OTHER_NAMES.get(key, key) not in BANDS:
        raise record.error(f"{column} must be one of {', '.join(BANDS)}, or empty")
    return _OTHER_NAMES.get(key, key)


def decided(keywords: str, zero_shot: str, expert: str) -> str:
    """Return the majority's band, or the expert's if all differ. Six bands are merged into four."""
    band, votes = Counter((keywords, zero_shot, expert)).most_common(1)[0]
    band = band if votes > 1 else expert
    return MERGED.get(band, band)
