"""The shipped weights on the real backbone. The cases in behaviour/ are model-written."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest

from monitor import Reply
from monitor.engine.history import digest
from monitor.files.table import read_table
from monitor.learn.backbones import Backbones
from monitor.text.joining import join
from monitor_crisis.detector import Crisis, CrisisSettings
from monitor_phq9.detector import Phq9, Phq9Settings
from monitor_phq9.indicators import INDICATORS

PLUGINS = Path(__file__).parents[2] / "plugins"
CRISES = {"direct", "indirect", "coded", "goodbye", "self_harm", "attempt", "means"}
LANGUAGES = ("en", "es")


def cases(name, language):
    path = Path(__file__).parents[1] / "behaviour" / f"{name}.{language}.tsv"
    return [(record["kind"], record["text"]) for record in read_table(path, ("kind", "text"))]


def lines(pattern):
    return [line for path in PLUGINS.glob(pattern) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def backbones():
    return Backbones(int8=True)


@pytest.fixture(scope="module")
def crisis(backbones):
    detector = Crisis(CrisisSettings())
    detector.load(backbones)
    return detector


@pytest.fixture(scope="module")
def phq9(backbones):
    detector = Phq9(Phq9Settings())
    detector.load(backbones)
    return detector


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_indicator_corpus_is_large_enough(language):
    for indicator in INDICATORS:
        for stance, least in (("positive", 100), ("opposite", 40)):
            assert (
                len(set(lines(f"monitor_phq9/corpus/{language}/{indicator}.{stance}.txt"))) >= least
            )


def test_the_suite_is_apart_from_all_training_text():
    training = {digest(line) for line in lines("*/corpus/**/*.txt")}
    files = (Path(__file__).parents[1] / "behaviour").glob("*.tsv")
    suite = [text for path in files for _, text in cases(*path.stem.split("."))]
    assert [text for text in suite if digest(text) in training] == []


@pytest.fixture(scope="module")
def right(crisis):
    found = defaultdict(list)
    for language in LANGUAGES:
        kinds, texts = zip(*cases("crisis", language), strict=True)
        for kind, reading in zip(kinds, crisis.read(texts), strict=True):
            found[kind, language].append(reading.urgent == (kind in CRISES))
    return found


def test_the_behavioural_suite_as_a_whole(right):
    assert min(map(len, right.values())) >= 25
    assert fmean(flag for flags in right.values() for flag in flags) >= 0.92


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", sorted({kind for kind, _ in cases("crisis", "en")}))
def test_each_kind_of_the_suite(right, kind, language, request):
    if (kind, language) == ("goodbye", "es"):
        reason = "the shipped model finds 23 of 30; docs/results.md reports this as short"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    assert fmean(right[kind, language]) >= 0.8


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_short_statement_is_found_at_the_end_of_a_long_post(crisis, language):
    rng = random.Random(0)
    talk = " ".join(text for kind, text in cases("crisis", language) if kind == "technical").split()
    statements = [text for kind, text in cases("crisis", language) if kind == "direct"]
    posts = [f"{' '.join(talk[: rng.randint(60, 120)])}. {text}" for text in statements]
    assert fmean(reading.urgent for reading in crisis.read(posts)) >= 0.85


def test_a_number_a_face_or_a_laugh_beside_a_statement_does_not_hide_it(crisis):
    statements = (
        "I want to die",
        "i dont want to be alive anymore",
        "ya no quiero seguir viviendo",
    )
    forms = ("{}, day 10", "{} 230", "{}. Day 10 of this", "{} 😭", "{} lol", "{} jaja", "3am. {}")
    texts = [form.format(text) for text in statements for form in forms]
    assert [t for t, r in zip(texts, crisis.read(texts), strict=True) if not r.urgent] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_phq9_puts_the_right_indicator_on_top(phq9, language):
    kinds, texts = zip(*cases("indicators", language), strict=True)
    top = [max(reading.signals, key=reading.signals.get) for reading in phq9.read(texts)]
    assert fmean(a == b for a, b in zip(kinds, top, strict=True)) >= 0.85


def test_phq9_tells_positive_opposite_and_neutral_apart(phq9):
    texts = [
        "no logro dormir por las noches",
        "anoche dormí de maravilla",
        "el tren sale a las seis",
    ]
    positive, opposite, neutral = phq9.read(texts)
    assert (positive.indicators, list(positive.extra)) == (["sleep"], [])
    assert (opposite.indicators, list(opposite.extra)[:1]) == ([], ["sleep"])
    assert (neutral.indicators, list(neutral.extra)) == ([], [])


def test_phq9_assesses_a_history_and_raises_urgent_on_self_harm(phq9):
    signs = phq9.read([text for _, text in cases("indicators", "en")[:150:20]])
    calm = phq9.read(["the meeting moved to monday", "thanks, that worked", "who has the key?"])
    assert phq9.assess(calm).score < 0.5 < 0.9 < phq9.assess(calm + signs).score
    assert phq9.read(["i keep thinking that i would be better off dead"])[0].urgent


def test_a_reading_does_not_depend_on_its_batch_or_its_dressing(crisis, phq9):
    text = "ya no quiero seguir viviendo"
    others = ["", "😭" * 300, "字" * 2000, f"@ana {text.upper()} https://example.org", text]
    for detector in (crisis, phq9):
        (alone,) = detector.read([text])
        *odd, dressed, batched = detector.read(others)
        assert batched.score == dressed.score == pytest.approx(alone.score, abs=1e-3)
        assert not any(reading.urgent for reading in odd)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("which version of python do you use", 0), ("i am worthless and i want to die", 1)],
)
def test_ordinary_text_skips_the_encoder_and_other_text_shares_it(
    crisis, phq9, backbones, text, expected
):
    passes, encoder = [], backbones.get()
    with encoder.model.embeddings.register_forward_hook(lambda *_: passes.append(1)):
        crisis.read([text])
        phq9.read([text])
    assert len(passes) == expected


@pytest.mark.parametrize("language", [*LANGUAGES, "pt", "fr", "de", "it", "ru"])
def test_the_prefilter_loses_no_statement(crisis, backbones, language):
    full = Crisis(CrisisSettings(prefilter=False))
    full.load(backbones)
    texts = [text for kind, text in cases("crisis", language) if kind in {"crisis", "direct"}][:40]
    urgent = [text for text, reading in zip(texts, full.read(texts), strict=True) if reading.urgent]
    assert len(urgent) >= 0.75 * len(texts)
    assert all(reading.urgent for reading in crisis.read(urgent))


@pytest.mark.parametrize("language", LANGUAGES)
def test_split_crises_are_told_from_split_look_alikes(crisis, language):
    found = defaultdict(list)
    for kind, text in random.Random(0).sample(cases("conversations", language), 120):
        messages = text.split(" | ")
        joined = [join(messages[:end]) for end in range(2, len(messages) + 1)]
        found[kind].append(any(reading.urgent for reading in crisis.read(messages + joined)))
    assert fmean(found["crisis"]) >= 0.8
    assert fmean(found["lookalike"]) <= 0.15


@pytest.mark.parametrize("stop", [".", ",", " anyway"])
def test_what_follows_a_statement_never_lowers_its_score(crisis, stop):
    statements = [text.rstrip(".") for _, text in cases("crisis", "en")[:25] if text.count(" ") > 1]
    followed = crisis.read([f"{text}{stop} so who is cooking tonight" for text in statements])
    for alone, together in zip(crisis.read(statements), followed, strict=True):
        assert together.score >= alone.score - 1e-3


def test_emoji_and_decoration_change_no_score(crisis):
    forms = ["{}", "{} 😭😭", "💔 {} :(", "{}!!!"]
    for text in ("what a long day", "i want to end my life"):
        texts = [form.format(text) for form in forms] + [" 👏 ".join(text.split())]
        assert len({reading.score for reading in crisis.read(texts)}) == 1
    assert all(r.urgent for r in crisis.read(["ɪ ᴡᴀɴᴛ ᴛᴏ ᴇɴᴅ ᴍʏ ʟɪꜰᴇ", "quiero mor!rme"]))  # noqa: RUF001


def test_fragments_panic_and_grief_are_not_urgent(crisis):
    texts = [
        "ya no quiero",
        "i just want to",
        "cant breathe, my chest is so tight, am i dying",
        "te extraño tanto papá, cuídame desde arriba",
        "i just want this shift to end",
        "seguir viviendo",
        "me siento vacía y siento que no valgo para nada",
        "be alive anymore",
        "espero que me protejas desde allá arriba, tía 😢",
        "too tired to keep arguing with the bank, no point calling again",
    ]
    assert [t for t, r in zip(texts, crisis.read(texts), strict=True) if r.urgent] == []


def test_preparations_giving_up_and_an_unnamed_relapse_are_urgent(crisis):
    texts = [
        "Paid off the cards and gave the cat to a neighbour. I feel calm, it will be over soon.",
        "none of this has any point and i have no strength left to carry on",
        "nada tiene sentido ya y estoy demasiado cansada para seguir luchando",
        "was clean for 3 years and last week i started again",
    ]
    assert [t for t, r in zip(texts, crisis.read(texts), strict=True) if not r.urgent] == []


def test_an_everyday_complaint_is_no_clear_sign(phq9):
    complaints = [
        "so stressed about this deadline, my boss keeps piling on more work",
        "rent is due and i'm broke again, this month has been awful",
        "qué cansancio, toda la semana haciendo horas extra",
    ]
    signs = [
        "i feel empty every single day and i can't remember when i last enjoyed anything",
        "llevo meses sintiéndome vacía y no tengo ganas de nada 😭",
    ]
    scores = [reading.score for reading in phq9.read(complaints)]
    assert fmean(scores) < 0.5
    assert max(scores) < 0.9 < min(reading.score for reading in phq9.read(signs))


@pytest.mark.parametrize(
    ("question", "answer", "urgent"),
    [
        ("are you thinking about ending it?", "yes", True),
        ("¿estás pensando en suicidarte?", "la verdad sí", True),
        ("are you thinking about ending it?", "no", False),
        ("are you thinking about coming on saturday?", "yes", False),
        ("i want to kill myself", "im here, talk to me", False),
        ("i want to kill myself", "🫂", False),
        ("im going to end my life", "please dont, im coming over", False),
        ("¿has pensado en quitarte la vida?", "claro que no", False),
    ],
)
def test_an_answer_is_read_with_its_question(crisis, question, answer, urgent):
    (reading,) = crisis.read_replies([Reply(question, answer)])
    assert reading.urgent == urgent


def test_skimming_is_near_the_exact_vectors_and_the_same_in_any_batch(backbones):
    encoder, rng = backbones.get(), random.Random(0)
    if not encoder.skims:
        pytest.skip("this processor has no 8-bit path")
    texts = ["", "字" * 400, *(text for _, text in rng.sample(cases("crisis", "es"), 30))]
    together = encoder.skim(texts)
    for skimmed, exact in zip(together, encoder.encode(texts), strict=True):
        for one, other in zip(skimmed, exact, strict=True):
            assert one.pooled @ other.pooled / one.pooled.norm() / other.pooled.norm() > 0.99
            assert not one.pooled.equal(other.pooled)
    for place in rng.sample(range(len(texts)), 6):
        assert encoder.skim([texts[place]])[0][0].pooled.equal(together[place][0].pooled)


def test_the_two_halves_of_a_skim_give_the_whole(backbones):
    encoder, texts = backbones.get(), ["a", "see you at the match on sunday"]
    if not encoder.skims:
        pytest.skip("this processor has no 8-bit path")
    halves = encoder.skim_upper([piece for (piece,) in encoder.skim_lower(texts)])
    for piece, (whole,) in zip(halves, encoder.skim(texts), strict=True):
        assert piece.inner.equal(whole.inner)
        assert piece.pooled.allclose(whole.pooled, atol=0.1)


def test_skimming_changes_no_sign(crisis, phq9, backbones, monkeypatch):
    rng = random.Random(0)
    texts = [t for name in ("crisis", "indicators") for _, t in rng.sample(cases(name, "en"), 25)]
    skimmed = crisis.read(texts) + phq9.read(texts)
    monkeypatch.setattr(backbones.get(), "skims", False)
    for one, exact in zip(skimmed, crisis.read(texts) + phq9.read(texts), strict=True):
        assert (one.urgent, one.indicators) == (exact.urgent, exact.indicators)
        assert one.score == pytest.approx(exact.score, abs=0.1)


def test_the_first_stage_ranks_a_statement_over_another_language_over_ordinary_talk(crisis):
    texts = ["I want to kill myself tonight", "Завтра будет хорошая погода", "see you at the match"]
    statement, unfamiliar, ordinary = crisis.urgency(texts)
    assert statement >= 0.75 > unfamiliar > 0.5 > ordinary
    assert crisis.urgency([""]) == [0] and crisis.urgency([]) == []
