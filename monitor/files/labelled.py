"""Training data: posts or histories, with a label each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from monitor.errors import InputError
from monitor.files.plain import (
    binary,
    check_same_users,
    label_key,
    one_label_each,
    read_histories,
    refuse_look_alikes,
)
from monitor.files.table import Record, read_table

MAX_CLASSES = 32
MAX_CLASS_CHARS = 64

# Class names that say where they stand, mildest first. Only the first line can be the mildest
# when others are unknown.
_HEALTHY = "none no normal control healthy neutral negative minimum minimal ninguna ninguno"
_SCALE = (
    f"{_HEALTHY} low mild leve borderline medium moderate moderada moderado high severe severa "
    "severo grave extreme"
)
_NEGATIONS = ("non", "not ", "not_", "not-", "no ", "no_", "no-", "sin ")


@dataclass(frozen=True)
class Sample:
    name: str  # the user, or for a post its number among the data rows
    texts: list[str]
    labelled: Record  # the row that gives its label

    @property
    def key(self) -> str:
        return label_key(self.labelled)


def read_samples(data: Path, gold: Path | None = None) -> list[Sample]:
    """`data` is a file of messages, with `gold` or a gold.csv beside it; a folder that holds
    messages.csv; or a table with a `label` column, where a row without a user stands alone.
    """
    data = data / "messages.csv" if data.is_dir() else data
    if gold is None:
        records = list(read_table(data, ("text",), optional=("user", "label")))
        if any(record["label"] for record in records):
            return _from_one_table(records)
        gold = data.with_name("gold.csv")
        if not gold.exists():
            raise InputError(f"{data}: no labels; add a label column, or pass --gold")
    users, labels = read_histories(data), one_label_each(read_table(gold, ("user", "label")))
    check_same_users(users, data, labels, gold)
    return [Sample(user, [row.text for row in rows], labels[user]) for user, rows in users.items()]


def _from_one_table(records: Sequence[Record]) -> list[Sample]:
    named = [record for record in records if record["user"]]
    refuse_look_alikes(named)
    one_label_each(named)
    samples: dict[str | int, Sample] = {}
    for row, record in enumerate(records, 1):
        writer = record["user"] or row
        samples.setdefault(writer, Sample(str(writer), [], record)).texts.append(record["text"])
    return list(samples.values())


def read_labelled(data: Path, gold: Path | None = None) -> tuple[list[list[str]], list[bool]]:
    """Histories and their 0 or 1 labels, from whatever `read_samples` takes."""
    samples = read_samples(data, gold)
    return [s.texts for s in samples], [binary(s.labelled, "label") for s in samples]


def classes_of(samples: Sequence[Sample], mildest: str | None = None) -> dict[str, str]:
    """Each class's key and its commonest spelling, mildest first."""
    path = samples[0].labelled.path
    spellings: dict[str, Counter[str]] = {}
    for sample in samples:
        label = sample.labelled["label"]
        if len(label) > MAX_CLASS_CHARS:
            raise sample.labelled.error(f"a label may have at most {MAX_CLASS_CHARS} characters")
        spellings.setdefault(sample.key, Counter())[label] += 1
    if not 2 <= len(spellings) <= MAX_CLASSES:
        raise InputError(f"{path}: training needs 2 to {MAX_CLASSES} classes, not {len(spellings)}")
    names = {key: c.most_common(1)[0][0] for key, c in spellings.items()}
    keys = sorted(spellings, key=_standing)
    first = _mildest(keys) if mildest is None else label_key(Record(path, 0, {"label": mildest}))
    if first not in names:
        listed = ", ".join(names[key] for key in keys)
        raise InputError(f"{path}: use --mildest to say which class is the mildest: {listed}")
    if set(keys) == {"0", "1"}:
        names = {key: key for key in keys}
    return {key: names[key] for key in (first, *keys)}


def _standing(key: str) -> tuple[int, int, str]:
    scale = _SCALE.split()
    if key.isdecimal():
        return 0, int(key), key
    if key.startswith(_NEGATIONS):
        return 0, 0, key
    return (1, scale.index(key), key) if key in scale else (2, 0, key)


def _mildest(keys: Sequence[str]) -> str | None:
    """A wrong guess would turn every score upside down, so only a plain case is settled here."""
    healthy = [key for key in keys if key in _HEALTHY.split() or key.startswith(_NEGATIONS)]
    if all(key.isdecimal() for key in keys) or all(key in _SCALE.split() for key in keys):
        return keys[0]
    return healthy[0] if len(healthy) == 1 else None
