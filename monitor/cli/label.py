from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import prompts
from monitor.cli.common import ConfigOption, SeedOption, load, note, print_table, progress_bars
from monitor.files.cells import label_key
from monitor.files.table import column_name, read_table
from monitor.learn.backbones import Backbones
from monitor.learn.labelling import agreement
from monitor.learn.labelling.sheet import Sheet
from monitor.learn.labelling.tasks import Indicators, task_named
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import INDICATORS

if TYPE_CHECKING:
    from monitor.learn.encoder import Encoder, Piece
    from monitor.learn.labelling.weak import Lexicon

app = typer.Typer(help="Get labels for a file of your own.", no_args_is_help=True)

SOURCE = "labelled_by"
THRESHOLD = 0.35  # of those tried, the best by micro-F1 on model-labelled training posts
WIDEN = 5  # as in the paper

File = Annotated[Path, typer.Argument(help="A table with a `text` column. It is never changed.")]
Out = Annotated[Path, typer.Option(help="Its copy with the labels. If it exists, work resumes.")]
TaskOption = Annotated[str, typer.Option(help="symptoms, datd, or classes such as none,mild.")]
Column = Annotated[str, typer.Option(help="For the answers, unless the task is symptoms.")]
Batch = Annotated[int, typer.Option(min=1, help="Rows between two fits.")]
Seeds = Annotated[Path | None, typer.Option(help="A table `indicator,term`.")]
Widen = Annotated[int, typer.Option(min=0, help="Words from WordNet for each indicator.")]
WordNetOption = Annotated[Path | None, typer.Option(help="The folder with index.noun.")]
Threshold = Annotated[float, typer.Option(min=0, max=1, help="The cosine that makes a 1.")]


@app.command()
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
        for row, pieces in zip(rows, _read(encoder, [sheet.texts[n] for n in rows]), strict=True):
            sheet.fill(row, lexicon.labels(pieces, threshold) | {SOURCE: "similarity"})
    counts = [(name, f"{sum(row[name] == '1' for row in sheet.rows):,}") for name in INDICATORS]
    print_table(("indicator", "rows"), counts)
    _sum_up(sheet, SOURCE, out)


@app.command()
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
    wanted = task_named(task, _own_column(column))
    extra = {SOURCE: "person"} if isinstance(wanted, Indicators) else {}
    with Sheet(file, out, (*wanted.columns, *extra)) as sheet:
        prompts.ask(sheet, wanted, iter(sheet.lacking(wanted.columns[0])), extra)
    _sum_up(sheet, wanted.columns[0], out)


@app.command()
def active(
    context: typer.Context,
    file: File,
    out: Out,
    task: TaskOption = "symptoms",
    column: Column = "label",
    unattended: Annotated[
        bool, typer.Option("--unattended", help="The similarity labels answer.")
    ] = False,
    rows: Annotated[int, typer.Option(min=1, help="Stop when this many have a label.")] = 500,
    batch: Batch = 10,
    seeds: Seeds = None,
    widen: Widen = WIDEN,
    wordnet: WordNetOption = None,
    threshold: Threshold = THRESHOLD,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Label the rows that a model is least sure of. It is refitted after each batch."""
    from monitor.learn.labelling.active import Learner, features

    wanted = task_named(task, _own_column(column))
    if unattended and not isinstance(wanted, Indicators):
        raise InputError("--unattended has answers only for --task symptoms")
    sheet, encoder = Sheet(file, out, (*wanted.columns, SOURCE)), _encoder(context, config)
    lexicon = _lexicon(encoder, seeds, widen, wordnet) if unattended else None
    found, similar = [], []
    for pieces in _read(encoder, sheet.texts):
        found.append(features(pieces))
        similar.append(lexicon.labels(pieces, threshold) if lexicon else {})

    def answers() -> dict[int, list[str]]:
        cells = ([row[name].casefold() for name in wanted.columns] for row in sheet.rows)
        return {number: some for number, some in enumerate(cells) if all(some)}

    offers = islice(Learner(found).offers(answers, batch, seed), max(rows - len(answers()), 0))
    with sheet:
        if not unattended:
            prompts.ask(sheet, wanted, offers, {SOURCE: "person"})
        for row in offers if unattended else ():
            sheet.fill(row, similar[row] | {SOURCE: "similarity"})
    _sum_up(sheet, wanted.columns[0], out)


@app.command()
def curve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Posts `text,label`, whose labels answer.")],
    out: Annotated[Path, typer.Option(help="The plot, as SVG.")],
    test: Annotated[Path | None, typer.Option(help="To measure on; else 15% of FILE.")] = None,
    rows: Annotated[int, typer.Option(min=1, help="How far the curve goes.")] = 300,
    batch: Batch = 10,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Plot how fast `active` learns, against rows picked at random."""
    from monitor.files.labelled import read_samples
    from monitor.learn.labelling.active import features
    from monitor.learn.labelling.curve import curves, plotted
    from monitor.learn.supervised import Labelled, split

    if out.suffix.lower() != ".svg":
        raise InputError(f"{out}: the plot is SVG, so end its name in .svg")
    samples = read_samples(file)
    apart = read_samples(test) if test else None
    corpus = split(samples, samples[0].labelled["label"], apart, seed)  # any class may come first
    encoder = _encoder(context, config)
    pool, held = (
        Labelled(list(map(features, _read(encoder, part.texts))), part.labels)
        for part in (corpus.train, corpus.dev)
    )
    step = min(batch, rows, len(pool.labels))
    sizes = range(step, min(rows, len(pool.labels)) + 1, step)
    with progress_bars() as progress:
        found = curves(pool, held, sizes, seed, progress)
    out.write_text(plotted(sizes, found), "utf-8")
    means = ([f"{value:.3f}" for value in runs.mean(0)] for runs in found.values())
    print_table(("rows", *found), list(zip(map(str, sizes), *means, strict=True)))


@app.command()
def vote(
    context: typer.Context,
    file: File,
    out: Out,
    expert: Annotated[str, typer.Option(help="The column with the expert's bands.")] = "expert",
    model: Annotated[str, typer.Option(help="An entailment model.")] = "facebook/bart-large-mnli",
    config: ConfigOption = None,
) -> None:
    """Label severity by a vote. A keyword score, a zero-shot model and an expert cast it."""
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
    _sum_up(sheet, "label", out)


@app.command()
def agree(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with a column of labels for each person.")],
    column: Annotated[list[str], typer.Option(help="Give it for each of them.")],
    out: Annotated[Path | None, typer.Option(help="A copy, with the majority as `label`.")] = None,
    config: ConfigOption = None,
) -> None:
    """Measure how far columns of labels agree, and take their majority."""
    load(context, config)
    names = list(dict.fromkeys(map(column_name, column)))
    if len(names) < 2:
        raise InputError("name at least two columns, each with --column")
    records = list(read_table(file, names))
    rows = [[label_key(r, name) if r[name] else None for name in names] for r in records]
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
        _sum_up(sheet, "label", out)


def _own_column(column: str) -> str:
    if column_name(column) in ("", "text", SOURCE):
        raise InputError(f"--column cannot be {column!r}")
    return column_name(column)


def _encoder(context: typer.Context, config: Path | None) -> "Encoder":
    return Backbones(load(context, config)[0].backbone_folder).get()


def _read(encoder: "Encoder", texts: Sequence[str]) -> Iterator[list["Piece"]]:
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


def _sum_up(sheet: Sheet, column: str, out: Path) -> None:
    done = len(sheet.rows) - len(sheet.lacking(column))
    print(f"{done:,} of {len(sheet.rows):,} rows have a label in {out}.")
