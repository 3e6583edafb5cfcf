"""The `monitor label` commands, which add labels to a researcher's own file."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import options, prompts
from monitor.cli.columns import reads_posts
from monitor.cli.common import ConfigOption, SeedOption, load, note, print_table, progress_bars
from monitor.files.cells import label_key
from monitor.files.table import column_name, read_table
from monitor.learn.backbones import Backbones
from monitor.learn.labelling.sheet import Sheet
from monitor.learn.labelling.tasks import Indicators, task_named
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import INDICATORS

if TYPE_CHECKING:
    from monitor.learn.encoder import Encoder, Piece
    from monitor.learn.labelling.weak import Lexicon

app = typer.Typer(help="Add labels to a file of your own.", no_args_is_help=True)

SOURCE = "labelled_by"
THRESHOLD = 0.35  # the best value tried, by micro-F1 on model-labelled training posts
MAX_LABELS = 500  # more than this is a column of text or of ids
WIDEN = 5  # the number of WordNet words to add, as in the attention paper

File = Annotated[Path, typer.Argument(help="A table with a `text` column. It is never changed.")]
Out = Annotated[
    Path, typer.Option(help="The labelled copy. If it exists, labelling resumes there.")
]
TaskOption = Annotated[
    str, typer.Option(help="What to label: symptoms, datd, or classes such as none,mild.")
]
Column = Annotated[
    str, typer.Option(help="The column for the answers. The symptoms task does not use it.")
]
Batch = Annotated[int, typer.Option(min=1, help="The number of rows to label before each refit.")]
Seeds = Annotated[
    Path | None,
    typer.Option(help="Your own seed terms, in a table with the columns indicator and term."),
]
Widen = Annotated[
    int, typer.Option(min=0, help="The number of WordNet words to add to each indicator.")
]
WordNetOption = Annotated[
    Path | None, typer.Option(help="WordNet's folder, which holds index.noun.")
]
Threshold = Annotated[
    float, typer.Option(min=0, max=1, help="The lowest cosine similarity that is labelled 1.")
]


@app.command()
@reads_posts
def weak(
    context: typer.Context,
    file: File,
    out: Out,
    seeds: Seeds = None,
    widen: Widen = WIDEN,
    wordnet: WordNetOption = None,
    threshold: Threshold = THRESHOLD,
    config: ConfigOption = None,
) -> None:
    """Label the nine PHQ-9 indicators by similarity to seed terms."""
    sheet = Sheet(file, out, (*INDICATORS, SOURCE))
    encoder = _encoder(context, config)
    lexicon, rows = _lexicon(encoder, seeds, widen, wordnet), sheet.lacking(SOURCE)
    with sheet:
        for row, pieces in zip(rows, _encode(encoder, [sheet.texts[n] for n in rows]), strict=True):
            sheet.fill(row, lexicon.labels(pieces, threshold) | {SOURCE: "similarity"})
    counts = [(name, f"{sum(row[name] == '1' for row in sheet.rows):,}") for name in INDICATORS]
    print_table(("indicator", "rows"), counts)
    _print_summary(sheet, SOURCE, out)


@app.command()
@reads_posts
def ask(
    context: typer.Context,
    file: File,
    out: Out,
    task: TaskOption = "datd",
    column: Column = "label",
    config: ConfigOption = None,
) -> None:
    """Label every row yourself, in order. Give each person a column of their own."""
    load(context, config)
    wanted = task_named(task, _checked_column(column))
    extra = {SOURCE: "person"} if isinstance(wanted, Indicators) else {}
    with Sheet(file, out, (*wanted.columns, *extra)) as sheet:
        prompts.ask(sheet, wanted, iter(sheet.lacking(wanted.columns[0])), extra)
    _print_summary(sheet, wanted.columns[0], out)


@app.command()
@reads_posts
def active(
    context: typer.Context,
    file: File,
    out: Out,
    task: TaskOption = "symptoms",
    column: Column = "label",
    unattended: Annotated[
        bool, typer.Option("--unattended", help="Use similarity labels instead of asking you.")
    ] = False,
    rows: Annotated[int, typer.Option(min=1, help="Stop when this many rows have a label.")] = 500,
    batch: Batch = 10,
    seeds: Seeds = None,
    widen: Widen = WIDEN,
    wordnet: WordNetOption = None,
    threshold: Threshold = THRESHOLD,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Label the rows that a model is least sure of, refitting it after each batch."""
    from monitor.learn.labelling.active import Learner, features

    wanted = task_named(task, _checked_column(column))
    if unattended and not isinstance(wanted, Indicators):
        raise InputError("--unattended works only with --task symptoms")
    sheet, encoder = Sheet(file, out, (*wanted.columns, SOURCE)), _encoder(context, config)
    lexicon = _lexicon(encoder, seeds, widen, wordnet) if unattended else None
    found, weak_labels = [], []
    for pieces in _encode(encoder, sheet.texts):
        found.append(features(pieces))
        weak_labels.append(lexicon.labels(pieces, threshold) if lexicon else {})

    def answers() -> dict[int, list[str]]:
        cells = ([row[name].casefold() for name in wanted.columns] for row in sheet.rows)
        return {number: some for number, some in enumerate(cells) if all(some)}

    offers = islice(Learner(found).offers(answers, batch, seed), max(rows - len(answers()), 0))
    with sheet:
        if not unattended:
            prompts.ask(sheet, wanted, offers, {SOURCE: "person"})
        for row in offers if unattended else ():
            sheet.fill(row, weak_labels[row] | {SOURCE: "similarity"})
    _print_summary(sheet, wanted.columns[0], out)


@app.command()
@reads_posts
def curve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A labelled table with the columns text and label.")],
    out: Annotated[Path, typer.Option(help="The SVG file for the plot.")],
    test: Annotated[
        Path | None, typer.Option(help="A test set. By default, 15% of FILE is held out.")
    ] = None,
    rows: Annotated[
        int, typer.Option(min=1, help="The largest number of labelled rows to plot.")
    ] = 300,
    gold_column: options.GoldColumn = None,
    batch: Batch = 10,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Plot the learning curve of active learning against random sampling."""
    from monitor.files.labelled import read_samples
    from monitor.learn.labelling.active import features
    from monitor.learn.labelling.curve import curves, plotted
    from monitor.learn.supervised import Labelled, split

    if out.suffix.lower() != ".svg":
        raise InputError(f"{out}: the plot is SVG, so end its name in .svg")
    samples = read_samples(file, column=gold_column)
    test_samples = read_samples(test, column=gold_column) if test else None
    # It does not matter which class is first.
    corpus = split(samples, samples[0].labelled["label"], test_samples, seed)
    encoder = _encoder(context, config)
    pool, held_out = (
        Labelled(list(map(features, _encode(encoder, part.texts))), part.labels)
        for part in (corpus.train, corpus.dev)
    )
    step = min(batch, rows, len(pool.labels))
    sizes = range(step, min(rows, len(pool.labels)) + 1, step)
    with progress_bars() as progress:
        found = curves(pool, held_out, sizes, seed, progress)
    out.write_text(plotted(sizes, found), "utf-8")
    means = ([f"{value:.3f}" for value in runs.mean(0)] for runs in found.values())
    print_table(("rows", *found), list(zip(map(str, sizes), *means, strict=True)))


@app.command()
@reads_posts
def vote(
    context: typer.Context,
    file: File,
    out: Out,
    expert: Annotated[
        str, typer.Option(help="The column with the expert's severity labels.")
    ] = "expert",
    model: Annotated[
        str, typer.Option(help="The entailment model for zero-shot labels.")
    ] = "facebook/bart-large-mnli",
    config: ConfigOption = None,
) -> None:
    """Label severity by a vote of a keyword score, a zero-shot model and an expert."""
    from monitor.learn.labelling.vote import Inventory, ZeroShot, band_of, decided, expert_band

    load(context, config)
    expert, columns = column_name(expert), ("keyword_score", "keywords", "zero_shot", "label")
    sheet, inventory = Sheet(file, out, columns, ("text", expert)), Inventory()
    experts = [expert_band(record, expert) for record in sheet.given]
    unread = sheet.lacking("zero_shot")
    zero_shot = ZeroShot(model) if unread else None
    with sheet, progress_bars() as progress:
        for row, (text, cells) in enumerate(zip(sheet.texts, sheet.rows, strict=True)):
            score = inventory.score(text)
            guess = cells["zero_shot"] or (zero_shot.band(text) if zero_shot else "")
            found = (
                str(score),
                band_of(score),
                guess,
                decided(band_of(score), guess, experts[row]),
            )
            sheet.fill(row, dict(zip(columns, found, strict=True)))
            progress("voting", row + 1, len(experts))
    _print_summary(sheet, "label", out)


@app.command()
def agree(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with a column of labels for each person.")],
    column: Annotated[
        list[str], typer.Option(help="A column of labels. Repeat it for each person.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="Write a copy with the majority vote in `label`.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Measure the agreement between columns of labels, and take a majority vote."""
    from monitor.learn.labelling import agreement

    load(context, config)
    names = list(dict.fromkeys(map(column_name, column)))
    if len(names) < 2:
        raise InputError("name at least two columns, each with --column")
    records = list(read_table(file, names))
    rows = [[label_key(r, name) if r[name] else None for name in names] for r in records]
    if len({label for row in rows for label in row}) > MAX_LABELS:
        raise InputError(f"{file}: those columns hold over {MAX_LABELS} different labels")
    pairs = {
        f"{names[one]} and {names[other]}": agreement.pairwise(rows, one, other)
        for one, other in combinations(range(len(names)), 2)
    }
    known = [value for value in pairs.values() if value is not None]
    if not known:
        raise InputError(f"{file}: no row has a label in two of those columns")
    measures = pairs | {
        "mean pairwise": fmean(known),
        "Fleiss' kappa": agreement.fleiss_kappa(rows),
        "Krippendorff's alpha": agreement.krippendorff_alpha(rows),
    }
    shown = [(name, "-" if v is None else f"{v:.3f}") for name, v in measures.items()]
    print_table(("agreement", "value"), shown)
    if out:
        with Sheet(file, out, ["label"], names) as sheet:
            for number, row in enumerate(rows):
                sheet.fill(number, {"label": agreement.majority(row) or ""})
        _print_summary(sheet, "label", out)


def _checked_column(column: str) -> str:
    if column_name(column) in ("", "text", SOURCE):
        raise InputError(f"--column cannot be {column!r}")
    return column_name(column)


def _encoder(context: typer.Context, config: Path | None) -> "Encoder":
    return Backbones(load(context, config)[0].backbone_folder).get()


def _encode(encoder: "Encoder", texts: Sequence[str]) -> Iterator[list["Piece"]]:
    with progress_bars() as progress:
        for start in range(0, len(texts), 100):
            yield from encoder.encode(texts[start : start + 100])
            progress("reading", min(start + 100, len(texts)), len(texts))


def _lexicon(encoder: "Encoder", seeds: Path | None, widen: int, wordnet: Path | None) -> "Lexicon":
    from monitor.learn.labelling.weak import SEEDS, Lexicon, read_seeds, widened
    from monitor.learn.labelling.wordnet import WordNet

    terms = read_seeds(seeds) if seeds else SEEDS
    if widen:
        terms = widened(encoder, terms, WordNet(wordnet), widen)
    for name, some in terms.items():
        note(f"{name}: {', '.join(some)}")
    return Lexicon(encoder, terms)


def _print_summary(sheet: Sheet, column: str, out: Path) -> None:
    done = len(sheet.rows) - len(sheet.lacking(column))
    print(f"{done:,} of {len(sheet.rows):,} rows have a label in {out}.")
