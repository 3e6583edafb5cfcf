"""The conformance checks for detectors."""

from functools import partial

from monitor.engine.child import Runner
from monitor.engine.conversation import ANSWER_CHARS, QUESTION_CHARS
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Detector, Settings
from monitor.plugin_api.results import Reading, Reply
from monitor.plugin_api.threads import Thread, ThreadMessage
from monitor.testing.rules import approximately_equal, require, rule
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
THREADS = [
    *(
        Thread(
            "ana",
            (
                ThreadMessage("1", "ben", None, r.question),
                ThreadMessage("2", "ana", None, r.answer, "1"),
            ),
        )
        for r in REPLIES
    ),
    Thread("ana", (ThreadMessage("1", "ben", None, TEXTS[0]),)),  # the user wrote nothing
    Thread.alone(""),
]


def check_detector(cls: type[Detector], settings: Settings, backbones: Backbones) -> None:
    """Check a detector with the worker's own `Runner`, which rejects out-of-range values."""
    one, other = cls(settings), cls(settings)
    for detector in (one, other):
        detector.load(backbones)
    require(
        one.version() == other.version(), "determinism: its version changes when it is loaded again"
    )
    runner = Runner({"one": one, "other": other})
    if cls.reviews or cls.follows(settings):
        _check_reviews(runner)
        if cls.review_threads is not Detector.review_threads:
            with rule("range of reviews of threads"):
                runner.review("one", [THREADS, THREADS[-1:]])
        if cls.read is Detector.read:
            return
    read = partial(runner.read, "one")
    with rule("range"):
        together = read(TEXTS)
    with rule("empty text"):
        empty_readings = read(EMPTY)
        require(read([]) == [], "no texts must give no readings")
    with rule("huge text"):
        read(HUGE)
    require(
        approximately_equal(together, runner.read("other", TEXTS)),
        "determinism: the same texts read differently",
    )
    require(
        approximately_equal(together, [read([text])[0] for text in TEXTS])
        and approximately_equal(together[::-1] + empty_readings, read(TEXTS[::-1] + EMPTY)),
        "batch independence: a reading depends on the other texts, or on those before",
    )
    _check_urgency(runner)
    if cls.read_threads is not Detector.read_threads:
        _check_threads(runner)
    readings = [reading for reading in together + empty_readings if reading]
    signals = {name for reading in readings + _check_replies(runner) for name in reading.signals}
    require(not cls.signals or signals <= {*cls.signals}, "it gives signals that `signals` lacks")
    histories = [readings[:end] for end in range(1, len(readings) + 1)]
    with rule("range of assessments"):
        found = runner.assess("one", [*histories, *[readings * 200] * bool(readings)])
    again = runner.assess("other", [*histories[::-1]])[::-1]
    require(
        approximately_equal(found[: len(again)], again),
        "determinism: the same readings are assessed differently",
    )


def _check_urgency(runner: Runner) -> None:
    score = partial(runner.urgency, "one")
    with rule("range of urgency"):
        together = score(TEXTS)
        score(EMPTY)
    require(
        approximately_equal(together, runner.urgency("other", TEXTS[::-1])[::-1])
        and approximately_equal(together, [score([text])[0] for text in TEXTS]),
        "batch independence: an urgency depends on the other texts, or on those before",
    )


def _check_threads(runner: Runner) -> None:
    with rule("range of threads"):
        together = runner.read_threads("one", THREADS)
    require(
        approximately_equal(together, [runner.read_threads("other", [t])[0] for t in THREADS]),
        "batch independence: a thread's reading depends on the other threads, or on those before",
    )


def _check_replies(runner: Runner) -> list[Reading]:
    """Check `read_replies`, and return its readings so that their signals can be checked too."""
    read = partial(runner.read_replies, "one")
    with rule("range of replies"):
        together = read(REPLIES)
    with rule("empty reply"):
        read([Reply(question, answer) for question in EMPTY for answer in ("yes", *EMPTY)])
        require(read([]) == [], "no replies must give no readings")
    with rule("huge reply"):
        read([Reply(text[:QUESTION_CHARS], "a" * ANSWER_CHARS) for text in HUGE])
    require(
        approximately_equal(together, runner.read_replies("other", REPLIES)),
        "determinism: the same replies read differently",
    )
    require(
        approximately_equal(together, [read([reply])[0] for reply in REPLIES])
        and approximately_equal(together[::-1], read(REPLIES[::-1])),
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
    require(
        approximately_equal(found, again), "determinism: the same texts are reviewed differently"
    )
