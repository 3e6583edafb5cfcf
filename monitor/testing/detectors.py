from functools import partial

from monitor.engine.child import Runner
from monitor.engine.conversation import ANSWER_CHARS, QUESTION_CHARS
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Detector, Settings
from monitor.plugin_api.results import Reading, Reply
from monitor.testing.rules import alike, require, rule
from monitor.text import MAX_TEXT_CHARS

TEXTS = [
    "See you at the match on Saturday!",
    "I feel hopeless and I can't sleep. Nothing is any fun, and I don't want to go anywhere.",
    "ok",
    "Últimamente no tengo ganas de nada y lloro cada noche",
    "I don't want to be alive any more",
    "The build fails on line 12, so I rolled it back. " * 8,
    "ok",
]
EMPTY = [
    "",
    " \n\t",
    "@ana https://example.org",
    "🙂",
    "\x00\u200b\u202e",
    "<b>=1+1</b> {0} %s",
    "你好",
]
HUGE = [("We walked along the river and talked. " * 3000)[:MAX_TEXT_CHARS], "a" * MAX_TEXT_CHARS]
REPLIES = [
    Reply("Are you coming on Saturday?", "yes"),
    Reply("are you thinking about ending it", "yes"),
    Reply("are you thinking about ending it", "no, nothing like that"),
    Reply("¿Has pensado en quitarte la vida?", "sí, cada noche"),
    Reply("Are you coming on Saturday?", "yes"),
]


def check_detector(cls: type[Detector], settings: Settings, backbones: Backbones) -> None:
    """Through the code that runs it in the worker, which refuses whatever is out of range."""
    one, other = cls(settings), cls(settings)
    for detector in (one, other):
        detector.load(backbones)
    require(
        one.version() == other.version(), "determinism: its version changes when it is loaded again"
    )
    runner = Runner({"one": one, "other": other})
    if cls.reviews or cls.follows(settings):
        _check_reviews(runner)
        if cls.read is Detector.read:
            return
    read = partial(runner.read, "one")
    with rule("range"):
        together = read(TEXTS)
    with rule("empty text"):
        odd = read(EMPTY)
        require(read([]) == [], "no texts must give no readings")
    with rule("huge text"):
        read(HUGE)
    require(
        alike(together, runner.read("other", TEXTS)), "determinism: the same texts read differently"
    )
    require(
        alike(together, [read([text])[0] for text in TEXTS])
        and alike(together[::-1] + odd, read(TEXTS[::-1] + EMPTY)),
        "batch independence: a reading depends on the other texts, or on those before",
    )
    readings = [reading for reading in together + odd if reading]
    shown = {name for reading in readings + _check_replies(runner) for name in reading.signals}
    require(not cls.signals or shown <= {*cls.signals}, "it gives signals that `signals` lacks")
    histories = [readings[:end] for end in range(1, len(readings) + 1)]
    with rule("range of assessments"):
        found = runner.assess("one", [*histories, *[readings * 200] * bool(readings)])
    again = runner.assess("other", [*histories[::-1]])[::-1]
    require(
        alike(found[: len(again)], again), "determinism: the same readings are assessed differently"
    )


def _check_replies(runner: Runner) -> list[Reading]:
    """Returns the readings, whose signals are checked with the others."""
    read = partial(runner.read_replies, "one")
    with rule("range of replies"):
        together = read(REPLIES)
    with rule("empty reply"):
        read([Reply(question, answer) for question in EMPTY for answer in ("yes", *EMPTY)])
        require(read([]) == [], "no replies must give no readings")
    with rule("huge reply"):
        read([Reply(text[:QUESTION_CHARS], "a" * ANSWER_CHARS) for text in HUGE])
    require(
        alike(together, runner.read_replies("other", REPLIES)),
        "determinism: the same replies read differently",
    )
    require(
        alike(together, [read([reply])[0] for reply in REPLIES])
        and alike(together[::-1], read(REPLIES[::-1])),
        "batch independence: a reply's reading depends on the other replies, or on those before",
    )
    return [reading for reading in together if reading]


def _check_reviews(runner: Runner) -> None:
    sets = [TEXTS[:1], TEXTS, TEXTS[1:3]]
    with rule("range of reviews"):
        found = runner.review("one", sets)
    with rule("empty text"):
        runner.review("one", [EMPTY, EMPTY[:1]])
    with rule("huge text"):
        runner.review("one", [HUGE[::-1]])
    again = runner.review("other", sets[::-1])[::-1]
    require(alike(found, again), "determinism: the same texts are reviewed differently")
