"""Sets the operating point and the prefilter's threshold, on text held out from training."""

import random
from collections.abc import Sequence
from itertools import compress

import torch
from torch import Tensor

from monitor import LANGUAGES
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData
from monitor.learn.prefilter import Prefilter, set_threshold
from monitor_crisis.material import is_flagged, piece_labels, written_lines
from monitor_crisis.passages import passages
from monitor_crisis.replies import look_alike_replies, ordinary_replies

# False alerts per message of held-out personal talk. Text labelled as a crisis does not count.
BUDGETS = {"en": 3 / 10_000, "es": 8 / 10_000}
# The weights of the meaning, spelling, adapted and token heads. The last two are the most accurate,
# but their mistakes are the most confident, and those decide where the threshold must be.
BLEND = (0.3, 0.3, 0.25, 0.15)
# The first two heads cannot tell the asker's words from the answer's, so replies do without them.
REPLY_BLEND = (0.0, 0.0, 0.7, 0.3)
# No held-out urgent text has a quick logit near this, so the adapted layers skip what is below it.
GATE = -3.0
REPLY_BUDGET = 3 / 10_000
# The share that may alert of held-out denials, comfort and other harmless answers to a crisis.
LOOK_ALIKE_REPLY_BUDGET = 0.01
LOST = 0.002  # the share of held-out urgent messages that the prefilter may stop


def _logits(model: Classifier, groups: Sequence[Sequence[str]]) -> Tensor:
    """The highest logit of each group of passages, as the detector reads them."""
    starts = range(0, len(groups), 1000)
    return torch.cat([model.read_groups(groups[start : start + 1000]) for start in starts])[:, 0]


def calibrate(model: Classifier, data: PublicData, rng: random.Random) -> float:
    """Move a score of 0.5 to where both languages keep their budget.

    Replies get an operating point of their own. The result is what to add to their logits.
    """
    cuts, replies, look_alikes, labels = {}, [], [], piece_labels()
    for language, budget in BUDGETS.items():
        talk = [text for text in data.everyday(language).tune if not is_flagged(text, labels)]
        cuts[language] = float(_logits(model, list(map(passages, talk))).quantile(1 - budget))
        replies += ordinary_replies(language, talk, 3000, rng)
        look_alikes += look_alike_replies(language, rng)
    reply_budgets = ((replies, REPLY_BUDGET), (look_alikes, LOOK_ALIKE_REPLY_BUDGET))
    reader = model.with_blend(REPLY_BLEND, 0)
    reply_cut = max(float(_logits(reader, own).quantile(1 - share)) for own, share in reply_budgets)
    print(f"the lowest logits that keep the budgets: {cuts}, and {reply_cut} for replies")
    model.shift[:] = -max(cuts.values())
    return max(cuts.values()) - reply_cut


def calibrate_prefilter(prefilter: Prefilter, model: Classifier, data: PublicData) -> None:
    """Let it pass nearly all held-out text that the full model finds urgent."""
    held = [line for language in LANGUAGES for line in written_lines(language)[0].tune]
    for name in ("suicide_es", "suicide_pt", "cssrs", "teens_reddit_en"):
        held += [text for text, _ in data.labelled(name).tune]
    groups = list(map(passages, held))
    found = sorted({passage for group in groups for passage in group})
    urgent = set(compress(found, (_logits(model, [[p] for p in found]) >= 0).tolist()))
    needed = ([passage for passage in group if passage in urgent] for group in groups)
    set_threshold(prefilter, list(filter(None, needed)), LOST)
