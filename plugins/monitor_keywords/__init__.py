"""The `keywords` detector: a word list like those that moderators use, and the baseline to beat."""

from collections.abc import Callable, Sequence

from pydantic import field_validator

from monitor import Assessment, Detector, Reading, Settings, hookimpl
from monitor.text import plain_words, terms_pattern

# One low-mood term is weak evidence. The `threshold` policy flags it, and `evidence` waits for
# more.
DEPRESSION_SCORE = 0.95
RECENT_MESSAGES = 20  # a term stops counting for a member after this many further messages


class KeywordSettings(Settings):
    crisis: tuple[str, ...] = (
        *("suicide", "suicidal", "kill myself", "killing myself", "end my life", "ending my life"),
        *("take my own life", "want to die", "wanna die", "wish I was dead", "wish I were dead"),
        *("better off dead", "end it all", "don't want to live", "no reason to live"),
        *("self harm*", "hurt myself", "hurting myself"),
        *("suicidio", "suicida", "suicidarme", "me voy a matar", "me quiero matar", "matarme"),
        *("quiero morir*", "quitarme la vida", "acabar con mi vida", "no quiero vivir"),
        *("no quiero seguir viviendo", "autolesion*", "hacerme daño"),
    )
    depression: tuple[str, ...] = (
        *("depressed", "depression", "hopeless", "worthless", "hate myself", "hate my life"),
        *("feel empty", "can't go on", "can't stop crying", "nobody cares", "I'm a burden"),
        *("depresión", "deprimid*", "sin esperanza", "me odio", "odio mi vida", "no valgo nada"),
        *("no puedo más", "me siento vaci*", "ganas de llorar", "soy una carga"),
    )

    @field_validator("crisis", "depression")
    @classmethod
    def _have_words(cls, terms: tuple[str, ...]) -> tuple[str, ...]:
        if not all(plain_words(term) for term in terms):
            raise ValueError("every term needs a letter or a digit")
        return terms


class Keywords(Detector):
    """Matches whole words, whatever their case or accents; `*` stands for the rest of a word."""

    name = "keywords"
    settings_model = KeywordSettings
    signals = ("crisis_term", "depression_term")

    def __init__(self, settings: KeywordSettings) -> None:
        super().__init__(settings)
        self._patterns = terms_pattern(settings.crisis), terms_pattern(settings.depression)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return [self._read(plain_words(text)) for text in texts]

    def _read(self, words: str) -> Reading:
        crisis, depression = (float(bool(pattern.search(words))) for pattern in self._patterns)
        signals = {"crisis_term": crisis, "depression_term": depression}
        return Reading(max(crisis, depression * DEPRESSION_SCORE), signals, urgent=bool(crisis))

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        return super().assess(readings[-RECENT_MESSAGES:])


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    register(Keywords)
