"""The `clauselens` command. Each command imports its module only when it runs, so the start is quick."""

import io
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from clauselens.errors import ClauseLensError, DataWarning
from clauselens.schema import TargetKind
from clauselens_cli.options import (
    Data,
    File,
    Lenient,
    Model,
    ModelOut,
    Out,
    Overrides,
    Scheduler,
    Series,
    TrainingOptions,
    grouped,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Carry = Annotated[
    list[str] | None, typer.Option(metavar="COL", help="Copy a column, such as an id, into the output.")
]


def _show_version(asked: bool) -> None:
    if asked:
        print(version("clauselens"))
        raise typer.Exit


@app.callback()
def clauselens(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Train readable models on tables, and see exactly why they predict what they do."""


@app.command()
def serve(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A table to open at once, or a model file to serve."),
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one.", show_default="8050")] = None,
    host: Annotated[str | None, typer.Option(help="Where to listen.", show_default="127.0.0.1")] = None,
    home: Annotated[Path | None, typer.Option(metavar="DIR", help="Where tables and runs are kept.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    root_path: Annotated[str | None, typer.Option(help="The prefix under which a proxy serves it.")] = None,
    token: Annotated[str | None, typer.Option(help="Required of every client.")] = None,
    allowed_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A proxy's host name. Repeatable.")
    ] = None,
    scheduler: Scheduler = None,
    connection: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=URL", help="A database that visitors may read. Repeatable."),
    ] = None,
) -> None:
    """Serve the dashboard and the API, or one model file alone. Options have variables: CLAUSELENS_PORT."""
    from clauselens_cli import serving

    address = {"port": port, "host": host, "root_path": root_path, "allowed_hosts": allowed_host}
    others = {"home": home, "no_browser": no_browser or None, "token": token, "scheduler": scheduler}
    given = {**address, **others, "connections": connection}
    serving.run(file, {name: value for name, value in given.items() if value is not None})


@app.command()
@grouped
def inspect(
    file: File,
    overrides: Overrides,
    target: Annotated[str | None, typer.Option(metavar="COL", help="Check for this target.")] = None,
    task: Annotated[TargetKind | None, typer.Option(help="Guessed from the target if not given.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the data set object of the API.")] = False,
) -> None:
    """Show how a file is read, and what could mislead a model."""
    from clauselens_cli import inspecting

    inspecting.run(file, overrides, target, task, as_json)


@app.command()
@grouped
def train(file: File, choices: TrainingOptions, out: ModelOut, overrides: Overrides) -> None:
    """Train a model, and print its held-out metrics and top features."""
    from clauselens_cli import training

    training.train(file, overrides, choices, out)


@app.command()
@grouped
def surrogate(file: File, choices: TrainingOptions, out: ModelOut, overrides: Overrides) -> None:
    """Learn a scorecard of another model, whose scores or probabilities are the --target column."""
    from clauselens_cli import training

    training.surrogate(file, overrides, choices, out)


@app.command()
@grouped
def outliers(
    file: File,
    overrides: Overrides,
    top: Annotated[int, typer.Option(min=0, help="How many rows to print.")] = 20,
    out: Annotated[Path | None, typer.Option(help="Write all rows as CSV, oddest first.")] = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Where to save the model.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="COL", help="Leave out. Repeatable.")] = None,
    carry: Carry = None,
    share: Annotated[
        float | None, typer.Option(help="Call this share of the rows odd, such as 0.01.")
    ] = None,
    max_columns: Annotated[
        int | None, typer.Option(help="The most columns to learn from each other.", show_default="60")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same result.")] = 0,
) -> None:
    """Find the unusual rows of a table, and say why. No target is needed."""
    from clauselens_cli import outliers

    outliers.run(
        outliers.OutlierJob(file, overrides, drop or [], carry or [], top, out, save),
        share,
        max_columns,
        seed,
    )


@app.command()
@grouped
def forecast(
    file: File,
    series: Series,
    overrides: Overrides,
    out: Out = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Also save the model here.")] = None,
) -> None:
    """Write the next steps of a series as CSV, with their intervals."""
    from clauselens_cli import forecasting

    forecasting.run(file, overrides, series, out, save)


@app.command()
@grouped
def tune(
    file: File,
    choices: TrainingOptions,
    out: ModelOut,
    overrides: Overrides,
    trials: Annotated[int, typer.Option(min=1, help="How many settings to try.")] = 20,
    scheduler: Scheduler = None,
) -> None:
    """Search the settings by cross-validation, and save the best model."""
    from clauselens_cli import training

    training.tune(file, overrides, choices, out, trials, scheduler)


@app.command()
@grouped
def predict(
    model: Model,
    file: File,
    overrides: Overrides,
    out: Out = None,
    carry: Carry = None,
    reasons: Annotated[int, typer.Option(min=0, max=50, help="Add this many top reasons.")] = 0,
    lenient: Lenient = False,
    scheduler: Scheduler = None,
    coverage: Annotated[
        float | None, typer.Option(help="For a number: add low and high, which hold this share, such as 0.9.")
    ] = None,
    to_table: Annotated[str | None, typer.Option(metavar="NAME", help="Write to this new table.")] = None,
    to_database: Annotated[
        str | None, typer.Option(metavar="URL", help="Where that goes.", show_default="the one that is read")
    ] = None,
) -> None:
    """Write each row's prediction and probabilities as CSV, or as a new table of a database."""
    from clauselens_cli import scoring

    job = scoring.ScoringJob(model, file, overrides, lenient, carry or [], out, scheduler)
    if to_table is None:
        scoring.predict(job, reasons, coverage)
    else:
        scoring.predict_into(job, to_database, to_table, reasons, coverage)


@app.command()
@grouped
def explain(
    model: Model,
    file: File,
    overrides: Overrides,
    out: Out = None,
    carry: Carry = None,
    output: Annotated[
        str | None, typer.Option("--class", help="Explain this class's score in every row.")
    ] = None,
    lenient: Lenient = False,
    scheduler: Scheduler = None,
) -> None:
    """Write each row's Shapley values as CSV. With base_value they add up to its score."""
    from clauselens_cli import scoring

    scoring.explain(scoring.ScoringJob(model, file, overrides, lenient, carry or [], out, scheduler), output)


@app.command()
@grouped
def report(
    model: Model,
    file: File,
    out: Annotated[Path, typer.Option(metavar="PAGE.html", help="Where to write the report.")],
    overrides: Overrides,
    rows: Annotated[bool, typer.Option(help="Whether the page may contain rows of the table.")] = True,
    lenient: Lenient = False,
) -> None:
    """Write a report that opens in any browser, with no network."""
    from clauselens_cli import reporting

    reporting.run(model, file, overrides, lenient, rows, out)


@app.command()
def summary(model: Model, out: Out = None) -> None:
    """Print the whole model as text, and how it was made."""
    from clauselens_cli import reporting

    reporting.summary(model, out)


@app.command()
@grouped
def diagnose(model: Model, file: File, overrides: Overrides) -> None:
    """Say what is wrong with how the machine has learnt, judged on the file's rows, and what to set."""
    from clauselens_cli import reporting

    reporting.diagnose(model, file, overrides)


@app.command()
def cutoff(
    model: Model,
    out: ModelOut,
    at: Annotated[float | None, typer.Option(help="Say the second class from this probability up.")] = None,
    miss: Annotated[float | None, typer.Option(help="The cost of missing a row of the second class.")] = None,
    false_alarm: Annotated[float | None, typer.Option(help="The cost of flagging one of the first.")] = None,
    data: Data = None,
) -> None:
    """Give a model of two classes a cut-off, or the costs from which one follows."""
    from clauselens_cli import steering

    steering.set_cutoff(model, at, miss, false_alarm, out, data)


@app.command()
def points(
    model: Model,
    out: ModelOut,
    score: Annotated[float, typer.Option(help="The points at those odds.")] = 600,
    odds: Annotated[float, typer.Option(help="Of the good class, to 1.")] = 50,
    double: Annotated[float, typer.Option(help="The points that double the odds.")] = 20,
    good: Annotated[str | None, typer.Option(metavar="CLASS", show_default="the first")] = None,
    reason: Annotated[
        list[str] | None, typer.Option(metavar="COL=TEXT", help="Its wording. Repeatable.")
    ] = None,
    code: Annotated[
        list[str] | None, typer.Option(metavar="COL=CODE", help="A reason's code. Repeatable.")
    ] = None,
) -> None:
    """Give a scorecard of two classes a scale of whole points, and reasons for a refusal."""
    from clauselens_cli import steering

    steering.set_points(model, out, (score, odds, double, good), reason or [], code or [])


@app.command()
def edit(
    model: Model,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A step or rule, as `summary` prints it.")],
    weight: Annotated[float, typer.Option(help="Its new weight. 0 strikes it.")],
    out: ModelOut,
    reason: Annotated[str, typer.Option(help="Why. It goes into the summary and the report.")] = "",
    output: Annotated[str | None, typer.Option("--class", help="If several classes have that text.")] = None,
    data: Data = None,
) -> None:
    """Strike a scorecard's step or rule, or set its weight."""
    from clauselens_cli import steering

    steering.edit(model, text, weight, reason, output, out, data)


@app.command()
def undo(
    model: Model,
    out: ModelOut,
    position: Annotated[int, typer.Option(help="Which edit, from 0.", show_default="the latest")] = -1,
    data: Data = None,
) -> None:
    """Take an edit back."""
    from clauselens_cli import steering

    steering.undo(model, position, out, data)


@app.command()
def export(
    model: Model,
    format: Annotated[str, typer.Option(help="Such as sql, python, javascript or onnx.")],
    table: Annotated[str, typer.Option(help="The table that the SQL selects from.")] = "data",
    out: Out = None,
    coverage: Annotated[
        float | None, typer.Option(help="For a number: add this interval, such as 0.9.")
    ] = None,
    dialect: Annotated[str | None, typer.Option(help="Of the SQL: sqlite, duckdb or postgresql.")] = None,
    points: Annotated[bool, typer.Option("--points", help="Predict a row's points.")] = False,
) -> None:
    """Write the model as code that scores rows without ClauseLens."""
    from clauselens.estimators.kinds import MODEL_KINDS
    from clauselens.estimators.loading import load_for_rows
    from clauselens.export import EXPORTS, ExportOptions, exported
    from clauselens_cli.terminal import check_writable, write_bytes

    check_writable(out, model)
    trained = load_for_rows(model).model_
    trained = MODEL_KINDS[trained.kind].exportable(trained)
    content = exported(trained, format, ExportOptions(table, coverage, dialect, points))
    write_bytes(content, EXPORTS[format].is_text, out)


@app.command()
def verify(
    model: Model,
    url: Annotated[str, typer.Argument(metavar="URL", help="Such as postgresql://user@host/loans.")],
    query: Annotated[
        str, typer.Option("--query", "--table", metavar="SQL", help="A table's name, or a query.")
    ],
    rows: Annotated[int, typer.Option(min=1, help="How many of its first rows to compare.")] = 10_000,
) -> None:
    """Run the model's SQL in your database, and name the column behind any answer that is not the model's."""
    from clauselens_cli import verifying

    verifying.run(model, url, query, rows)


@app.command()
@grouped
def feed(
    url: Annotated[str, typer.Argument(metavar="URL", help="The server, as `serve` printed it.")],
    run: Annotated[str, typer.Option(metavar="ID", help="The run that is to learn the rows.")],
    overrides: Overrides,
    file: File = Path("-"),
    token: Annotated[str | None, typer.Option(envvar="CLAUSELENS_TOKEN", help="The server's token.")] = None,
) -> None:
    """Send rows to a run: from a file, or from a pipe as they come."""
    from clauselens_cli import feeding

    feeding.run(url, run, token, file, overrides)


@app.command()
def monitor(
    url: Annotated[str, typer.Argument(metavar="URL", help="The server, as `serve` printed it.")],
    version: Annotated[
        str | None, typer.Option(metavar="ID", help="A version's id or name.", show_default="all")
    ] = None,
    token: Annotated[str | None, typer.Option(envvar="CLAUSELENS_TOKEN", help="The server's token.")] = None,
) -> None:
    """Print the alerts of a server's versions, and exit with status 3 if there is one."""
    from clauselens_cli import monitoring

    monitoring.run(url, version, token)


def main() -> None:
    warnings.simplefilter("ignore", DataWarning)  # the checks of the table have said it, with a remedy
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            # Windows would write cp1252 to a file or a pipe, which most of the world's names do not fit.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="clauselens")
    except ClauseLensError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except MemoryError:
        _fail("There is not enough memory for this table and model.")
    except ValueError as error:
        from pydantic import ValidationError

        from clauselens.tables.options import in_words

        if not isinstance(error, ValidationError):
            raise
        _fail(in_words(error))


def _fail(message: str) -> NoReturn:
    from clauselens_cli.terminal import tell

    tell(message, "Error", "bold red")
    sys.exit(1)
