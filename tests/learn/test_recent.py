import pytest

from monitor.learn import recent
from monitor.learn.backbones import Backbones
from monitor.learn.recent import encode_recent
from tests.support import tiny


@pytest.fixture
def encoder(tmp_path):
    return Backbones().get(str(tiny.backbone(tmp_path)))


def encoded_rows(encoder, pieces):
    rows = []
    hook = encoder.model.embeddings.register_forward_hook(lambda _, __, out: rows.append(len(out)))
    with hook:
        return encode_recent(encoder, pieces, top=1), sum(rows)


def test_a_piece_is_encoded_once_and_its_text_is_not_kept(encoder):
    first, count = encoded_rows(encoder, ["a b", "c d e", "a b"])
    again, further = encoded_rows(encoder, ["c d e", "f"])
    assert (count, further) == (2, 1)
    (kept,), (exact,) = again["c d e"], encoder.encode_pieces(["c d e"], 1)["c d e"]
    assert kept is first["c d e"][0] and kept.text == ""
    assert kept.pooled.allclose(exact.pooled, atol=1e-4)


def test_the_least_recently_used_pieces_make_room(encoder, monkeypatch):
    monkeypatch.setattr(recent, "MAX_TOKENS", 7)  # two pieces of one letter, with start and end
    for piece in "abac":
        encoded_rows(encoder, [piece])
    assert encoded_rows(encoder, ["a", "c"])[1] == 0
    found, count = encoded_rows(encoder, list("abcd"))
    assert (len(found), count) == (4, 2)
