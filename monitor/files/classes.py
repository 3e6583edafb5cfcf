"""Finds the classes in a file's labels, and which of them is the mildest."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from monitor.files.cells import class_key, label_key
from monitor.files.table import Record
from monitor.plugin_api.errors import InputError

MAX_CLASSES = 32
MAX_CLASS_CHARS = 64

# Class names with a known severity, mildest first. If a file also has unknown names, only a name in
# _HEALTHY can be taken as its mildest class.
_HEALTHY = "none no normal control healthy neutral negative minimum minimal ninguna ninguno"
_SCALE = (
    f"{_HEALTHY} low mild leve borderline medium moderate moderada moderado high severe severa "
    "severo grave extreme"
)
_NEGATIONS = ("non", "not ", "not-", "no ", "no-", "sin ")


def classes_of(records: Sequence[Record], mildest: str | None = None) -> dict[str, str]:
    """Return each class's key with its commonest spelling, mildest class first."""
    spellings: dict[str, Counter[str]] = {}
    for record in records:
        if len(record["label"]) > MAX_CLASS_CHARS:
            raise record.error(f"a label may have at most {MAX_CLASS_CHARS} characters")
        spellings.setdefault(label_key(record), Counter())[record["label"]] += 1
    path = records[0].path
    if mildest is None:
        _refuse_stray_word(records, spellings)
    if not 2 <= len(spellings) <= MAX_CLASSES:
        raise InputError(f"{path}: there must be 2 to {MAX_CLASSES} classes, not {len(spellings)}")
    names = {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}
    if set(names) == {"0", "1"}:
        names = {key: key for key in names}
    ordered = mildest_first(names.values(), mildest)
    if ordered is None:
        listed = ", ".join(sorted(names.values()))
        raise InputError(f"{path}: use --mildest to say which class is the mildest: {listed}")
    return {class_key(name): name for name in ordered}


def _refuse_stray_word(records: Sequence[Record], keys: Collection[str]) -> None:
    """Refuse a word such as `None` or `?` among numbers, which would become a class of its own."""
    words = [key for key in keys if not key.isdecimal()]
    if len(words) == 1 and len(keys) > 2:
        record = next(record for record in records if label_key(record) == words[0])
        raise record.error(
            f"label {record['label']!r} is not a number, as the others are; correct it, or if it "
            "is a class, name the --mildest"
        )


def mildest_first(classes: Iterable[str], mildest: str | None = None) -> list[str] | None:
    """Sort the classes by severity, starting with `mildest` if it is given.

    Returns None if `mildest` is not one of them, or if it is not given and the names are unclear.
    """
    names = {class_key(name): name for name in classes}
    keys = sorted(names, key=_severity_order)
    first = _mildest(keys) if mildest is None else class_key(mildest)
    return [names[key] for key in dict.fromkeys([first, *keys])] if first in names else None


def _severity_order(key: str) -> tuple[int, int, str]:
    scale = _SCALE.split()
    if key.isdecimal():
        return 0, int(key), key
    if key.startswith(_NEGATIONS):
        return 0, 0, key
    return (1, scale.index(key), key) if key in scale else (2, 0, key)


def _mildest(keys: Sequence[str]) -> str | None:
    """Guess the mildest class only when it is obvious, as a wrong guess would invert all scores."""
    healthy = [key for key in keys if key in _HEALTHY.split() or key.startswith(_NEGATIONS)]
    if all(key.isdecimal() for key in keys) or all(key in _SCALE.split() for key in keys):
        return keys[0]
    return healthy[0] if len(healthy) == 1 else None
