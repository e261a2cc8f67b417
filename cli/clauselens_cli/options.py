"""Options that several commands share. Importing this is quick, so that --help is."""

import csv
import functools
import inspect
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from clauselens.errors import SettingError
from clauselens.schema import TargetKind

_URL = re.compile(r"\w[\w+]+://")
_FILE = typer.Argument(metavar="FILE", help="A table, a database's URL, or - for standard input.")
_QUERY = typer.Option("--query", "--table", metavar="SQL", help="With a URL: a table's name, or a query.")

File = Annotated[Path, _FILE]
Query = Annotated[str | None, _QUERY]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Out = Annotated[Path | None, typer.Option(help="Write to this file instead of standard output.")]
Data = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Show the metrics before and after, on its held-out rows.")
]
ModelOut = Annotated[Path, typer.Option(metavar="MODEL", help="Where to save the model.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler.")]
Lenient = Annotated[bool, typer.Option("--lenient", help="Take a cell of the wrong kind as missing.")]


def _reading(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="How the file is read")


def _steering(text: str, metavar: str | None = "COL") -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="What a scorecard must respect")


@dataclass(frozen=True)
class Overrides:
    separator: Annotated[str | None, _reading("One character, tab, space or whitespace.")] = None
    header_row: Annotated[int | None, _reading("The header's line, from 1; 0 for none.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,", metavar="MARK")] = None
    encoding: Annotated[str | None, _reading("Such as utf-8 or cp1250.")] = None
    sheet: Annotated[str | None, _reading("A sheet's name, or its position from 1.")] = None
    day_first: Annotated[bool | None, _reading("How to read 01/02/2024.", "--day-first/--month-first")] = None
    kind: Annotated[list[str] | None, _reading("A column's kind. Repeatable.", metavar="COL=KIND")] = None
    missing: Annotated[list[str] | None, _reading("A mark for missing. Repeatable.", metavar="COL=MARK")] = (
        None
    )
    drop_duplicates: Annotated[bool | None, _reading("Keep one of equal rows.", "--drop-duplicates")] = None
    quote: Annotated[str | None, _reading("Around a quoted cell: \" or '", metavar="MARK")] = None
    escape: Annotated[str | None, _reading("Before a quote inside a cell: \\", metavar="MARK")] = None
    keep_totals: Annotated[bool | None, _reading("Take totals as rows of data.", "--keep-totals")] = None
    latest_year: Annotated[int | None, _reading("The latest that two digits mean.", metavar="YEAR")] = None

    def changes(self) -> dict[str, object]:
        """Those that were given, as `ReadOptions.updated` takes them."""
        given = {name: value for name, value in vars(self).items() if value is not None and name != "kind"}
        missing: dict[str, list[str]] = {}
        for column, mark in pairs("--missing", self.missing):
            missing.setdefault(column, []).append(mark)
        return {**given, "kinds": dict(pairs("--kind", self.kind)), "missing": missing}


@dataclass(frozen=True)
class TrainingOptions:
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")]
    drop: Annotated[list[str] | None, typer.Option(metavar="COL", help="Leave out. Repeatable.")] = None
    keep: Annotated[list[str] | None, typer.Option(metavar="COL", help="Use an identifier all the same.")] = (
        None
    )
    model: Annotated[
        Literal["tsetlin", "checklist", "pictures", "signals"], typer.Option(help="The kind of model.")
    ] = "tsetlin"
    task: Annotated[TargetKind | None, typer.Option(help="Guessed from the target if not given.")] = None
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the split and the model.")] = 0
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as max_rules=9.")
    ] = None
    held_out: Annotated[float, typer.Option(min=0, max=0.9, help="The share of rows to hold out.")] = 0.2
    split_by_group: Annotated[str | None, typer.Option(metavar="COL", help="Hold out whole groups.")] = None
    split_by_time: Annotated[str | None, typer.Option(metavar="COL", help="Hold out the latest rows.")] = None
    weight: Annotated[str | None, _steering("A column that says how much each row counts.")] = None
    increasing: Annotated[list[str] | None, _steering("The score may only rise with it. Repeatable.")] = None
    decreasing: Annotated[list[str] | None, _steering("The score may only fall with it. Repeatable.")] = None
    special: Annotated[list[str] | None, _steering("Codes, not quantities. Repeatable.", "COL=-7,-8")] = None
    link: Annotated[Literal["identity", "log"] | None, _steering("log: effects as percentages.", None)] = None
    loss: Annotated[
        Literal["squared", "poisson", "gamma", "tweedie"] | None,
        _steering("For a count, an amount above 0, or one that is mostly 0.", None),
    ] = None
    exposure: Annotated[str | None, _steering("The target is a total over this, such as years.")] = None
    event: Annotated[str | None, _steering("The target is the time to this event, if it is 1.")] = None
    cuts: Annotated[list[str] | None, _steering("Exactly these cuts. Repeatable.", "COL=25,40")] = None
    join: Annotated[list[str] | None, _steering("Levels that make one step. Repeatable.", "COL=A,B")] = None

    def steering(self) -> dict[str, Any]:
        """The settings that these options stand for."""
        rising, falling = self.increasing or [], self.decreasing or []
        for column in set(rising) & set(falling):
            raise SettingError(f"Give --increasing or --decreasing for {column!r}, not both.")
        special, cuts = _numbers("--special", self.special), _numbers("--cuts", self.cuts)
        for given in self.join or ():
            column, _, levels = given.partition("=")  # a level such as "<=20" may hold one too
            cuts.setdefault(column, []).append(next(csv.reader([levels]), []))
        monotonic = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
        settings = {
            "monotonic": monotonic,
            "special": special,
            "link": self.link,
            "loss": self.loss,
            "cuts": cuts,
        }
        return {name: value for name, value in settings.items() if value}


@dataclass(frozen=True)
class Series:
    target: Annotated[str | None, typer.Option(metavar="COL", help="The column to forecast.")] = None
    time: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="The time. Give it twice for a date and an hour.")
    ] = None
    horizon: Annotated[int | None, typer.Option(help="Steps ahead.", show_default="one season")] = None
    group: Annotated[str | None, typer.Option(metavar="COL", help="What tells many series apart.")] = None
    known: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column known in advance. Repeatable.")
    ] = None
    future: Annotated[Path | None, typer.Option(metavar="FILE", help="The known columns' next rows.")] = None
    coverage: Annotated[float, typer.Option(min=0.01, max=0.999, help="Of the interval.")] = 0.9
    held_out: Annotated[float, typer.Option(min=0, max=0.9, help="The latest share to test on.")] = 0.2
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same forecast.")] = 0


def pairs(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    """NAME=VALUE, split at the last equals sign, since a column's name may hold one."""
    for pair in given or ():
        if "=" not in pair:
            raise SettingError(f"Expected {option} NAME=VALUE, found {pair!r}.")
    return [(name, value) for name, _, value in (pair.rpartition("=") for pair in given or ())]


def _numbers(option: str, given: list[str] | None) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for column, numbers in pairs(option, given):
        try:
            found.setdefault(column, []).extend(map(float, numbers.split(",")))
        except ValueError:
            raise SettingError(f"Expected {option} COL=NUMBER,NUMBER, found {numbers!r}.") from None
    return found


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of an `Overrides`, `TrainingOptions` or `Series` parameter as options of their own.

    A `file` may then also be a database's URL, with `--query`.
    """
    own = inspect.signature(command).parameters
    groups = {
        name: p.annotation for name, p in own.items() if p.annotation in (Overrides, TrainingOptions, Series)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [each for name, p in own.items() for each in (members[name].values() if name in groups else [p])]

    @functools.wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members[name]})
        if "file" not in own:
            command(**values)
            return
        file, query = values.pop("file"), values.pop("query")
        if values.get("to_database") and not values["to_table"]:
            raise SettingError("--to-database needs --to-table, with a name for the new table.")
        if "to_database" in values and _URL.match(file):
            values["to_database"] = values["to_database"] or file
        with _as_path(file, query) as path:
            command(file=path, **values)

    if "file" in own:  # as a Path, a URL would lose its double slashes
        default = own["file"].default
        as_text = own["file"].replace(
            annotation=Annotated[str, _FILE], default=str(default) if isinstance(default, Path) else default
        )
        flat = [as_text if each.name == "file" else each for each in flat]
        flat.append(
            inspect.Parameter("query", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Query)
        )
    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat]
    regrouped.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    regrouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return regrouped


def _as_path(file: str, query: str | None) -> AbstractContextManager[Path]:
    if _URL.match(file):
        from clauselens_cli.databases import fetched

        return fetched(file, query)
    if query is not None:
        raise SettingError("--query is for a database. Give its URL, such as sqlite:///loans.db.")
    return nullcontext(Path(file))
