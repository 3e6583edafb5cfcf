"""Training text for rebuilding the shipped models. It never reads a test split."""

import hashlib
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Generic, Self, TypeVar

import regex

from monitor.files.gold import read_gold
from monitor.files.plain import read_histories, read_posts
from monitor.files.table import read_table
from monitor.files.training import Training
from monitor.learn.backbones import Backbones
from monitor.plugin_api.languages import LANGUAGES
from monitor.text import PIECE_WORDS, normalise

T = TypeVar("T")
# The corpus of `crisis` has a few lines in each of these, besides English and Spanish.
OTHER_LANGUAGES = ("pt", "fr", "de", "it", "ru")
_EVERYDAY = {
    "en": ("everyday_reddit_en", "everyday_tweets_en"),
    "es": ("everyday_tweets_es", "everyday_personal_es"),
}
# People talking about their own lives, which is most like the communities that are watched.
_PERSONAL = {
    "en": ("everyday_stress_en", "gaming_en", "everyday_reddit_en", "everyday_tweets_en"),
    "es": ("everyday_chat_es", "everyday_personal_es", "everyday_tweets_es"),
}
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f]")
_FACES = "😭😢😞😔😩😫💔😒😐😑🙄😕😡😂😅🙃😊😍😌👌🤔🙈"


@dataclass
class Split(Generic[T]):
    """What to fit on, and what to set thresholds on."""

    fit: list[T] = field(default_factory=list)
    tune: list[T] = field(default_factory=list)

    def __add__(self, other: Self) -> "Split[T]":
        return Split(self.fit + other.fit, self.tune + other.tune)


def hold_out(items: Mapping[str, T], share: float) -> Split[T]:
    """Split by a hash of each key, so that every detector holds out the same items."""
    split: Split[T] = Split()
    for key, item in items.items():
        place = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) / 2**32
        (split.tune if place < share else split.fit).append(item)
    return split


def row_hash(text: str) -> str:
    """Identifies a public text in our label files, which must not hold the text itself."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def written(package: str, pattern: str, languages: Iterable[str] = LANGUAGES) -> Split[str]:
    """The model-written lines that ship in a plugin's `corpus` folder."""
    corpus = Path(str(files(package))) / "corpus"
    paths = [path for language in languages for path in sorted((corpus / language).glob(pattern))]
    lines = [line for path in paths for line in path.read_text("utf-8").splitlines()]
    return hold_out({line: line for line in lines}, 0.12)


class PublicData:
    """A folder of public corpora, laid out as docs/data.md says."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _files(self, name: str) -> list[Path]:
        return [self._folder / "posts" / name / f"{part}.csv" for part in ("train", "dev")]

    def labelled(self, name: str) -> Split[tuple[str, str]]:
        """Texts and labels: the train split to fit on, and the dev split if there is one."""
        train, dev = self._files(name)
        return Split(read_posts(train), read_posts(dev) if dev.exists() else [])

    def training(self, name: str, out: Path) -> Training:
        """The arguments that `monitor train` would get for this set."""
        train, dev = self._files(name)
        return Training(train, None, out, 0, None, Backbones(), print, dev)

    def train(self, name: str, keep: Callable[[str], bool] = lambda _: True) -> list[str]:
        """All of the train split's posts whose label is kept."""
        return [text for text, label in self.labelled(name).fit if keep(label)]

    def texts(self, name: str) -> list[str]:
        """All of the train split's posts, whether or not they have labels."""
        return [row["text"] for row in read_table(self._files(name)[0], ("text",))]

    def posts(self, name: str, keep: Callable[[str], bool] = lambda _: True) -> Split[str]:
        """The posts whose label is kept. The dev split and a fifth of train are for tuning."""
        dev = [text for text, label in self.labelled(name).tune if keep(label)]
        return hold_out({text: text for text in self.train(name, keep)}, 0.2) + Split([], dev)

    def members(self, name: str, at_risk: bool) -> Split[list[str]]:
        """The histories with this label; a third of the members are for tuning."""
        folder = self._folder / "streams" / name / "train"
        gold = read_gold(folder / "gold.csv")
        histories = read_histories(folder / "messages.csv").items()
        return hold_out(
            {u: [r.text for r in rows] for u, rows in histories if gold[u] == at_risk}, 0.33
        )

    def messages(self, name: str, at_risk: bool) -> Split[str]:
        members = self.members(name, at_risk)
        return Split(
            *([text for texts in part for text in texts] for part in (members.fit, members.tune))
        )

    def ordinary(self, language: str) -> Split[str]:
        """Chat and everyday posts, unscreened and taken to show nothing."""
        split: Split[str] = sum((self.posts(name) for name in _EVERYDAY[language]), Split())
        for name in ("ordinary_irc_en", "ordinary_gitter_en") if language == "en" else ():
            split += self.messages(name, at_risk=False)
        return split

    def everyday(self, language: str) -> Split[str]:
        """Personal talk, unscreened and taken to show nothing."""
        split: Split[str] = sum((self.posts(name) for name in _PERSONAL[language]), Split())
        return split + self.messages("ordinary_sms_en", False) if language == "en" else split


def amid(text: str, chat: Sequence[str], rng: random.Random) -> str:
    """Put a text among ordinary talk, within one piece, so that length is no signal."""
    room = PIECE_WORDS - len(text.split())
    if room < 3:
        return text
    stop = rng.choice(["", "", "."])
    talk: list[str] = []
    while len(talk) < room:
        talk += (normalise(rng.choice(chat)).rstrip(".") + stop).split()
    size = rng.randint(room // 3, room)
    before = rng.choice([size, size, rng.randint(0, size), 0])
    after = f"{stop} {' '.join(talk[: size - before])}" if before < size else ""
    return f"{' '.join(talk[len(talk) - before :])} {text}{after}".strip()


def with_random_emoji(text: str, rng: random.Random) -> str:
    """Replace the text's emoji with one that is drawn at random, or with none.

    Some sources have emoji in every text and others in none, so they would give the label away.
    """
    plain = " ".join(_EMOJI.sub(" ", text).split())
    return f"{plain} {rng.choice(_FACES)}" if rng.random() < 0.25 else plain


def mistyped(text: str, rng: random.Random) -> str:
    """Drop, double or swap one letter, and lose the punctuation."""
    places = [place for place in range(1, len(text) - 1) if text[place - 1 : place + 2].isalpha()]
    if places:
        at = rng.choice(places)
        slip = rng.choice([text[at + 1], text[at] * 2 + text[at + 1], text[at + 1] + text[at]])
        text = text[:at] + slip + text[at + 2 :]
    return text.translate(str.maketrans("", "", "'.,"))
