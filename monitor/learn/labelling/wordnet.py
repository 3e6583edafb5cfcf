"""Looks up related words in Princeton WordNet, with NLTK's reader."""

import io
import warnings
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from monitor.plugin_api.errors import InputError

DEFAULT_FOLDERS = (Path("/usr/share/wordnet"), Path("~/nltk_data/corpora/wordnet"))
_TOPICS = 45  # the number of lexicographer files, by which WordNet groups its senses


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    """Does without two files that Debian's package lacks, and that finding words does not need."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} topic{number} 0\n" for number in range(_TOPICS)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to other languages' wordnets, which reads index.sense."""


class WordNet:
    def __init__(self, folder: Path | None = None) -> None:
        folders = [folder] if folder else [usual.expanduser() for usual in DEFAULT_FOLDERS]
        found = [place for place in folders if (place / "index.noun").is_file()]
        if not found:
            raise InputError(
                f"no WordNet in {' or '.join(map(str, folders))}. Install it (apt install "
                "wordnet-base), name its `dict` folder with --wordnet, or pass --widen 0"
            )
        root = str(found[0].resolve())
        nltk.data.path.append(root)  # NLTK reads only from the folders in this list
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            self._reader = _Reader(root, None)

    def related(self, term: str) -> set[str]:
        """Return the term's synonyms in every sense, and the words that are one link from those."""
        senses = []
        for lemma in self._reader.lemmas(term.replace(" ", "_")):
            sense = lemma.synset()
            opposites = (other.synset() for word in sense.lemmas() for other in word.antonyms())
            senses += [sense, *sense.hypernyms(), *sense.hyponyms(), *sense.similar_tos()]
            senses += opposites
        words = {word.replace("_", " ").lower() for sense in senses for word in sense.lemma_names()}
        return words - {term}
