"""Looks up related words in Princeton WordNet's database files."""

from pathlib import Path

from monitor.plugin_api.errors import InputError

DEFAULT_FOLDERS = (Path("/usr/share/wordnet"), Path("~/nltk_data/corpora/wordnet"))
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
_FOLLOWED_POINTERS = {"@", "~", "!", "&"}  # hypernyms, hyponyms, antonyms, and similar adjectives


class WordNet:
    def __init__(self, folder: Path | None = None) -> None:
        folders = [folder] if folder else [usual.expanduser() for usual in DEFAULT_FOLDERS]
        found = [place for place in folders if (place / "index.noun").is_file()]
        if not found:
            raise InputError(
                f"no WordNet in {' or '.join(map(str, folders))}. Install it (apt install "
                "wordnet-base), name its `dict` folder with --wordnet, or pass --widen 0"
            )
        self._folder = found[0]
        self._index = {
            (line.partition(" ")[0], part): line
            for part in set(_PARTS_OF_SPEECH.values())
            for line in (self._folder / f"index.{part}").read_text("utf-8").splitlines()
        }

    def related(self, term: str) -> set[str]:
        """Return the term's synonyms in every sense, and the words that are one link from those."""
        words: set[str] = set()
        for part in set(_PARTS_OF_SPEECH.values()):
            if fields := self._index.get((term.replace(" ", "_"), part), "").split():
                for offset in fields[-int(fields[2]) :]:
                    own, neighbours = self._sense(part, offset)
                    words.update(own, *(self._sense(*sense)[0] for sense in neighbours))
        return words - {term}

    def _sense(self, part: str, offset: str) -> tuple[list[str], list[tuple[str, str]]]:
        with (self._folder / f"data.{part}").open("rb") as file:
            file.seek(int(offset))
            fields = file.readline().decode().split()
        end = 4 + 2 * int(fields[3], 16)
        words = [word.partition("(")[0].replace("_", " ").lower() for word in fields[4:end:2]]
        pointers = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
        return words, [
            (_PARTS_OF_SPEECH[fields[at + 2]], fields[at + 1])
            for at in pointers
            if fields[at] in _FOLLOWED_POINTERS
        ]
