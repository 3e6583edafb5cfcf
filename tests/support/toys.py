"""Tiny plugins, well and badly behaved. The worker process imports them from here."""

import asyncio
import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from monitor import (
    Assessment,
    Decision,
    Detector,
    Level,
    Notifier,
    Policy,
    Reader,
    Reading,
    Row,
    Settings,
    Source,
    hookimpl,
)

SECRET = "zebra-marmalade"


class ToySettings(Settings):
    log: Path | None = None  # what it was asked, a line for each call
    flag: Path | None = None  # while this file exists, it fails or waits
    scale: float = 1.0


def _log(settings, texts):
    if settings.log:
        with settings.log.open("ab", buffering=0) as file:  # one write, as two workers share it
            file.write(("|".join(texts) + "\n").encode(errors="replace"))


class Number(Detector):
    """The first word is the score; a final "!" is urgent; "?" abstains."""

    name = "number"
    settings_model = ToySettings
    signals = ("high",)

    def version(self):
        return "1"

    def read(self, texts):
        _log(self.settings, texts)
        if self.settings.flag and self.settings.flag.exists():
            raise RuntimeError(texts[0])
        return [None if text == "?" else self._read(text) for text in texts]

    def _read(self, text):
        score = float(text.split()[0]) * self.settings.scale if text[:1].isdigit() else 0.0
        return Reading(score, {"high": score}, urgent=text.endswith("!"))

    def assess(self, readings):
        return Assessment(readings[-1].score)


class Listener(Detector):
    """The words "want to die" are urgent, and so is "yes" to a question about "ending it".

    It fails on a text or question that holds the content of `flag`, and waits while that is "wait".
    """

    name = "listener"
    settings_model = ToySettings
    signals = ("crisis",)

    def version(self):
        return "1"

    def read(self, texts):
        _log(self.settings, texts)
        self._obey_flag([text for text in texts if "want to die" in text], texts)
        return [self._reading("want to die" in text) for text in texts]

    def read_replies(self, replies):
        _log(self.settings, [f"{reply.question} -> {reply.answer}" for reply in replies])
        self._obey_flag(replies, [f"{reply.question} -> {reply.answer}" for reply in replies])
        return [
            self._reading("ending it" in reply.question and reply.answer.startswith("yes"))
            for reply in replies
        ]

    def _reading(self, urgent):
        score = 0.97 * self.settings.scale if urgent else 0.0
        return Reading(score, {"crisis": score}, urgent=score >= 0.5)

    def _obey_flag(self, worth_waiting, texts):
        while (order := self._flag()) == "wait" and worth_waiting:
            time.sleep(0.01)
        if order and any(order in text for text in texts):
            raise RuntimeError(texts)

    def _flag(self):
        with suppress(FileNotFoundError):
            return self.settings.flag and self.settings.flag.read_text()


class Ranker(Listener):
    """A listener with a first stage, for which "die" and "ending it" are suspect.

    While `flag` exists, it waits on any text of over a thousand characters.
    """

    name = "ranker"

    def urgency(self, texts):
        return [0.9 if "die" in text else 0.6 if "ending it" in text else 0.1 for text in texts]

    def _obey_flag(self, worth_waiting, texts):
        while any(len(text) > 1000 for text in texts) and self._flag() is not None:
            time.sleep(0.01)


class Unranked(Ranker):
    """The same without a first stage."""

    name = "unranked"
    urgency = Detector.urgency


class Deferring(Detector):
    name = "deferring"
    defers_to = "number"
    settings_model = ToySettings

    def read(self, texts):
        _log(self.settings, texts)
        return [Reading(1.0, urgent=True) for _ in texts]


class Unruly(Detector):
    """Does what the text says."""

    name = "unruly"

    def read(self, texts):
        print("noise on standard output")
        words = " ".join(texts).split()
        if "raise" in words:
            raise ValueError(texts)
        if "hang" in words:
            time.sleep(600)
        while "spin" in words:
            pass
        if "crash" in words:
            os._exit(3)
        if "once" in words and not (flag := Path(words[words.index("once") + 1])).exists():
            flag.write_text(str(os.getpid()))
            os.kill(os.getpid(), 9)
        if "pid" in words:
            return [Reading(0.0, extra={"pid": os.getpid()}) for _ in texts]
        if "exit" in words:
            raise SystemExit(texts)
        if "short" in words:
            return []
        odd = {
            "nan": Reading(float("nan")),
            "big": Reading(1.5),
            "string": "0.5",
            "signal": Reading(0.1, {"x": -1}),
            "leak": Reading(0.1, label=SECRET * 10),
            "late": Reading(0.125),
        }
        return [odd.get(text.split()[0], Reading(0.0)) for text in texts]

    def assess(self, readings):
        return "nonsense" if readings[-1].score == 0.125 else Assessment(0.0)


class Unloadable(Detector):
    name = "unloadable"

    def load(self, backbones):
        raise OSError("weights are missing")


class Reviewer(Detector):
    name = "reviewer"
    settings_model = ToySettings
    reviews = True

    def version(self):
        return "1"

    def review(self, texts):
        _log(self.settings, texts)
        while self.settings.flag and self.settings.flag.exists():
            time.sleep(0.01)
        return Assessment(min(len(texts) / 3, 1))


class Doubter(Reviewer):
    """Sees no signs in anything."""

    name = "doubter"

    def review(self, texts):
        super().review(texts)
        return Assessment(0)


class Parrot(Detector):
    """Learns by heart which label each first word goes with."""

    name = "parrot"

    class settings_model(Settings):  # noqa: N801
        model: Path | None = None

    def train(self, training):
        training.out.mkdir()
        seen = {t.split()[0]: s.labelled["label"] for s in training.samples() for t in s.texts}
        (training.out / "seen.json").write_text(json.dumps(seen))

    def read(self, texts):
        seen = json.loads((self.settings.model / "seen.json").read_text())
        return [Reading(float(seen.get(text.split()[0], 0))) for text in texts]


class Sorter(Number):
    """The score goes to the class that ends the latest message: a or d."""

    name = "sorter"

    def _read(self, text):
        return replace(super()._read(text), label="anxiety" if text.endswith("a") else "depression")

    def assess(self, readings):
        last = readings[-1]
        classes = {"none": 1 - last.score, "anxiety": 0, "depression": 0, last.label: last.score}
        return Assessment(last.score, classes=classes)


class Follower(Detector):
    name = "follower"
    settings_model = ToySettings

    @classmethod
    def follows(cls, settings):
        return 2

    def version(self):
        return "1"

    def review(self, texts):
        _log(self.settings, texts)
        return Assessment(sum(text.endswith(".") for text in texts) / 2)


class Third(Policy):
    """Its threshold does not simply cut its risk."""

    name = "third"

    class settings_model(Settings):  # noqa: N801
        threshold: float = 0.5

    def decide(self, window):
        signs = sum(entry.score >= self.settings.threshold for entry in window.entries)
        return Decision(Level(signs >= 3), window.assessments["number"][0].score)


class Stuck(Policy):
    name = "stuck"

    def decide(self, window):
        if window.entries[-1].score == 0.5:
            time.sleep(600)
        return Decision(Level.URGENT, 1.0)  # not a policy's to give


class Inbox(Notifier):
    name = "inbox"

    def __init__(self, settings, host):
        super().__init__(settings, host)
        self.alerts = []
        self.warnings = []
        self.error = None

    def destination(self, community):
        return "inbox"

    async def send(self, alert):
        if self.error:
            raise self.error
        self.alerts.append(alert)

    async def tell_operator(self, text):
        if self.error:
            raise self.error
        self.warnings.append(text)

    def private_destination(self, community, moderator):
        return moderator.name if self.name == "inbox" else None


class Spare(Inbox):
    name = "spare"


class Silent(Inbox):
    name = "silent"

    async def send(self, alert):
        await asyncio.Event().wait()


class Failing(Source):
    name = "failing"

    async def listen(self):
        raise RuntimeError(SECRET)


class Lines(Reader):
    name = "lines"

    def recognises(self, path):
        return path.suffix == ".lines"

    def read(self, path):
        return [Row(path.stem, None, line) for line in path.read_text().splitlines()]


@hookimpl
def register_detectors(register):
    for detector in (Number, Deferring, Unruly, Unloadable, Reviewer, Parrot, Sorter, Follower):
        register(detector)
    for detector in (Listener, Ranker, Unranked, Doubter):
        register(detector)


@hookimpl
def register_policies(register):
    register(Stuck)
    register(Third)


@hookimpl
def register_notifiers(register):
    register(Inbox)
    register(Silent)
    register(Spare)


@hookimpl
def register_sources(register):
    register(Failing)


@hookimpl
def register_readers(register):
    register(Lines)


@hookimpl
def register_commands(app):
    @app.command()
    def hello():
        print("hello from a plugin")
