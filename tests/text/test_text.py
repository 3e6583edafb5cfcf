# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import normalise
from monitor.engine.history import digest
from monitor.text import OVERLAP_WORDS, PIECE_WORDS, pieces
from monitor_keywords import Keywords, KeywordSettings


@pytest.mark.parametrize(
    "text",
    [
        "NO PUEDO MÁS",
        "@ana_22: no puedo mas",
        "u/ana no puedo mas https://example.org/a?b=c",
        "no  pu\u200bedo m4s ana@example.org",
        "@user no puedo mas [link]",
    ],
)
def test_mentions_links_case_and_accents_are_no_signal(text):
    assert normalise(text) == "no puedo mas"
    assert digest(text) == digest("no puedo mas!!! 😭")


@given(st.lists(st.integers(1, 90), min_size=1, max_size=5))
def test_every_short_run_of_words_is_whole_in_some_piece(lengths):
    sentences = [[f"s{n}-{place}" for place in range(length)] for n, length in enumerate(lengths)]
    found = pieces(" ".join(" ".join(words) + " ." for words in sentences))
    assert all(len(piece.split()) <= PIECE_WORDS for piece in found)
    for words in sentences:
        for start in range(len(words)):
            run = " ".join(words[start : start + OVERLAP_WORDS])
            assert any(f" {run} " in f" {piece} " for piece in found)


@given(st.text())
def test_any_text_has_a_piece(text):
    assert pieces(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I DON\u2019T want to *live*", (True, ["crisis_term"])),
        ("self-harming again", (True, ["crisis_term"])),
        ("estoy deprimida", (False, ["depression_term"])),
        ("the skill myself and Ana learnt", (False, [])),
        ("https://example.org/suicide", (False, [])),
    ],
)
def test_keywords_match_whole_words(text, expected):
    (reading,) = Keywords(KeywordSettings()).read([text])
    assert (reading.urgent, reading.indicators) == expected


def test_a_moderators_own_terms_are_text_not_patterns():
    detector = Keywords(KeywordSettings(crisis=("a.c", "(bye"), depression=()))
    assert [r.urgent for r in detector.read(["abc", "a.c", "bye", "hopeless"])] == [
        False,
        True,
        True,
        False,
    ]
    with pytest.raises(ValueError, match="needs a letter"):
        KeywordSettings(crisis=("*",))


@pytest.mark.parametrize(
    "decorated",
    [
        "ᴡʜʏ ǫᴜɪᴛ ᴛᴏᴅᴀʏ",
        "🆆🅷🆈 🆀🆄🅸🆃 🆃🅾️🅳🅰️🆈",
        "🅦🅗🅨 ⒬⒰⒤⒯ 🅃🄾🄳🄰🅈",
        "𝔴𝔥𝔶 𝓺𝓾𝓲𝓽 ｔｏｄａｙ",
        "".join(f"{letter}\u0336" for letter in "why quit today"),
        "".join(f"{letter}\u0308\u0316\u0489" for letter in "why quit today"),
        "".join(f"{letter}\u0307" for letter in "why quit today"),
        "why 👏🏽 quit✨today",
        "whу quіt тσdαy",
        "ʎɐpoʇ ʇᴉnb ʎɥʍ",
        "w h y  q u i t  t.o.d.a.y",
    ],
)
def test_decorative_lettering_becomes_plain(decorated):
    assert normalise(decorated) == "why quit today"


@pytest.mark.parametrize(
    "text",
    [
        "мой ёж спит, пришли smsку",
        "πάμε για καφέ",
        "मैं घर जा रहा हूँ",
        "أُريد قهوة",
        "我用iphone写信",
        "ผมไปโรงเรียน",
        "집에 가고 싶어",
        "tôi được nghỉ",
        "niño, não, ça, schön",
        "vamos 🇪🇸",
    ],
)
def test_other_scripts_and_accents_are_left_alone(text):
    assert normalise(text) == text


@given(
    st.text(st.characters(categories=["L"], min_codepoint=0x430, max_codepoint=0x44F), min_size=3)
)
def test_struck_through_russian_loses_only_its_marks(word):
    assert normalise("".join(f"{letter}\u0336" for letter in word)) == normalise(word)
