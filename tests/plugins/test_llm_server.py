"""The `llm` detector against a real server. The model is tiny, so no test is about its quality."""

import pytest

from monitor import InputError
from tests.plugins.test_llm import started


def test_answers_are_read_counted_and_cached(real_language_model, tmp_path):
    texts = ["Who wants pizza?", "Últimamente no tengo ganas de nada"]
    first, second = (started(tmp_path, **real_language_model.settings) for _ in range(2))
    readings = first.read(texts)
    assert all(readings) and second.read(texts) == readings
    assert first.usage["requests"] == 2 and second.usage["requests"] == 0
    assert first.usage["prompt_tokens"] > 200 > first.usage["completion_tokens"] > 10


def test_a_history_is_shortened_until_it_fits_the_context(real_language_model):
    detector = started(**real_language_model.settings)
    assert detector.review(["We played all day.", "Good game!"] * 40).score >= 0
    assert detector.usage["too_long"] > 0 and detector.usage["shortened"] == 1


def test_this_server_ignores_the_schema_and_a_wrong_answer_is_an_error(real_language_model):
    with pytest.raises(InputError, match="the answer was cut off"):
        started(**real_language_model.settings | {"examples": None, "max_tokens": 2}).read(["Hi"])
    assert "Ignoring unsupported fields" in real_language_model.log.read_text()
