from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import ConfigOption, load, note, progress_bars
from monitor.files.cells import table_text
from monitor.files.table import read_table
from monitor.plugin_api.errors import fail_on
from monitor.plugin_api.readers import Reader
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.results import Reading

if TYPE_CHECKING:
    from monitor.config import Config


def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with a `text` column.")],
    detector: Annotated[str, typer.Option(help="A detector that `monitor plugins` lists.")],
    model: Annotated[Path | None, typer.Option(help="A model folder from `monitor train`.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder in which the `llm` detector keeps its answers.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Score each row on its own, and print CSV."""
    from monitor.engine.core import Engine
    from monitor.replay.run import failures, read_all
    from monitor.replay.systems import with_model

    settings, registry = load(context, config)
    settings = settings.with_engine(detectors=[detector])
    signals = registry.detectors[detector].signals
    if model:
        settings = with_model(settings, registry, detector, model)
    rows_words = _words_by_row(file, settings, registry)
    texts = [text for text in rows_words if text is not None]
    engine = Engine(settings, registry, review=False, live=False)
    engine.use_output_folder(out)
    with engine, progress_bars() as progress:
        results = read_all(engine, texts, progress=progress)
    for counts in engine.usage.values():
        note("Usage: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()))

    found = [None if text is None else results[text][detector] for text in rows_words]
    readings = [result if isinstance(result, Reading) else None for result in found]
    names = list(dict.fromkeys([*signals, *(name for r in readings if r for name in r.signals)]))
    rows: list[list[object]] = []
    for row, reading in enumerate(readings, 1):
        if reading is None:
            rows.append([row, *[""] * (2 + len(names))])
        else:
            label = reading.label or int(reading.score >= 0.5)
            values = (float(reading.signals.get(name, 0)) for name in names)
            rows.append([row, float(reading.score), label, *values])
    print(table_text(["row", "score", "label", *names], rows), end="")
    fail_on(Counter(cause for text in texts for cause in failures(results[text])))


def _words_by_row(file: Path, settings: "Config", registry: Registry) -> Sequence[str | None]:
    """Return each row's text, or None for a row that its platform's reader leaves out."""
    for cls in sorted(registry.readers.values(), key=lambda cls: cls.last_resort):
        if cls.row_texts is Reader.row_texts:
            continue
        if (texts := cls(settings.settings_for(cls)).row_texts(file)) is not None:
            return texts
    return [record.text for record in read_table(file, ("text",))]
