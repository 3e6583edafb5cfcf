"""What people put beside a statement without changing it. The lists are model-written.

Most written exaggerations end in a laugh or an emoji, and a model that meets these nowhere else
takes anything after a crisis for the joke that undoes it.
"""

import random
import re
from collections.abc import Sequence

from monitor.text import normalise

# A bare "kill me lol" is nearly always a joke, so only a longer statement keeps its meaning.
LEAST_WORDS_TO_LAUGH = 5
LEAST_WORDS_WITH_CAUSE = 7

_FACES = "😭 😭😭 😭😭😭 😢 😞 😔 💔 🥲 🙃 🙂 🫠 😩 😣 🖤 🙏 ✌️ 👋 :( :) :/ :'( <3 ... !! ??"
_LAUGHS = {
    "en": "lol lol lol lmao haha hahaha ha lmfao 😂 😅 💀 🤣",
    "es": "jaja jaja jajaja jajajaja jeje jsjs xd lol 😂 😅 💀 🤣",
}
_BEFORE = {
    "en": "hey|hi all|ok so|guys|sorry but|um|tbh|anyway|update:|day #:|#.|im #,|#f here,|#m,"
    "|its #am,|at #|week # and|# days now,|hello everyone|not sure who to tell but|btw",
    "es": "hola|buenas|bueno|chicos|perdon pero|pues|la verdad|en fin|dia #:|#.|tengo #,|son las #,"
    "|con # años|semana # y|van # dias,|hola a todos|no se a quien decirselo pero|oigan|che",
}
_AFTER = {
    "en": "#|#|day #|night #|week #|x#|#/10|# days in a row|for # months now|since #|im #|part #"
    "|again|as usual|i guess|idk|tbh|sorry|guys|bro|whatever|anyway|ok|thanks|thats all|no joke",
    "es": "#|#|dia #|noche #|semana #|x#|#/10|# dias seguidos|desde hace # meses|tengo #|parte #"
    "|otra vez|como siempre|supongo|no se|perdon|gente|wey|da igual|en fin|gracias|eso es todo",
}
_TRAILING_LAUGH = re.compile(r"(?:\s*(?:\b(?:lol|lmf?ao+|(?:[hj][ae]){2,}|xd)\b|[^\w\s]))+$")


def with_aside(text: str, language: str, chat: Sequence[str], rng: random.Random) -> str:
    """The text with a face, a laugh, a number, a greeting or a change of subject beside it."""
    # An exaggeration that gives its trivial cause stays one without its laugh.
    if len((bare := _TRAILING_LAUGH.sub("", text)).split()) >= LEAST_WORDS_WITH_CAUSE:
        text = bare
    stop = rng.choice([" ", ", ", ", ", ". "])
    talk = normalise(rng.choice(chat)).split()[: rng.randint(1, 7)]
    before, after = (
        rng.choice(lists[language].split("|")).replace("#", str(int(400 ** rng.random()) + 1))
        for lists in (_BEFORE, _AFTER)
    )
    forms = [
        f"{text} {rng.choice(_FACES.split())}",
        f"{text}{stop}{after}",
        f"{text}{rng.choice([', ', '. '])}{' '.join(talk)}",
        f"{before} {text}{rng.choice(['', stop + after])}",
    ]
    if len(text.split()) >= LEAST_WORDS_TO_LAUGH:
        forms.append(f"{text} {rng.choice(_LAUGHS[language].split())}")
    return rng.choice(forms)
