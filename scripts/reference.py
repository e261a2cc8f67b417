"""Write docs/reference.md from docstrings, the commands' help and OpenAPI: `python -m scripts.reference`."""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from fastapi import FastAPI
from typer.core import TyperArgument
from typer.main import get_command

import clauselens
from clauselens import evaluate, tuning
from clauselens.estimators.imitation import imitate
from clauselens_cli.main import app
from clauselens_dashboard import Figures, show
from clauselens_server.api.app import ROUTES
from clauselens_server.api.downloads import report_router

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"

OPENING = """# Reference

`python -m scripts.reference` writes this page from the code, so edit the docstrings and not the page.
It lists [Python](#python), the [commands](#commands) and the [routes](#routes)."""

CLASSES = [
    clauselens.TsetlinClassifier,
    clauselens.TsetlinRegressor,
    clauselens.ChecklistClassifier,
    clauselens.Forecaster,
    clauselens.TsetlinOutlierDetector,
]
FUNCTIONS = {
    "clauselens": [clauselens.load, clauselens.read_table, clauselens.read_sql, clauselens.surrogate],
    "clauselens.estimators.imitation": [imitate],
    "clauselens.tuning": [tuning.tune, tuning.search, tuning.stability],
    "clauselens.evaluate": [getattr(evaluate, name) for name in evaluate.__all__ if name.islower()],
    "clauselens_dashboard": [show],
}
FOR_THE_SERVER = {
    "can_imitate",
    "takes_exposure",
    "check_settings",
    "layout",
    "memory_needed",
    "new_regressor",
    "to_archive",
    "tuning_space",
}
RUN = "/runs/{run_id}"

# A numpydoc section, and one entry in it: names, perhaps a type, and an indented description.
SECTION = re.compile(r"^(\w+)\n-{4,}\n", re.MULTILINE)
ENTRY = re.compile(r"^(\w[\w, ]*?)(?: : (.*))?\n((?: +.*\n?)+)", re.MULTILINE)

Entry = tuple[str, str]  # a name as it is typed, and what it means


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def first_paragraph(documented: object) -> str:
    return one_line((inspect.getdoc(documented) or "").partition("\n\n")[0])


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def bullets(entries: Iterable[Entry], listed: set[Entry]) -> str:
    """Entries that are in `listed` are only named. The others join it."""
    lines, repeated = [], []
    for name, meaning in entries:
        if (name, meaning) in listed:
            repeated.append(re.split(r"[( ]", name)[0])
        else:
            lines.append(f"- `{name}` {meaning}".rstrip())
            listed.add((name, meaning))
    if repeated:
        lines.append(f"- As above: {quoted(repeated)}")
    return "\n".join(lines)


def call(function: Any) -> Entry:
    signature = inspect.signature(function)
    parameters = [own.replace(annotation=own.empty) for own in signature.parameters.values()]
    plain = inspect.Signature([own for own in parameters if own.name != "self"])
    return f"{function.__name__}{plain}", first_paragraph(function)


def members(cls: type, named: set[str]) -> Iterator[Entry]:
    """This project's methods, and the documented properties that the class's docstring has not `named`."""
    for name in sorted(set(dir(cls)) - FOR_THE_SERVER - named):
        member = inspect.getattr_static(cls, name)
        function = member.fget if isinstance(member, property) else member
        is_ours = inspect.isfunction(function) and function.__module__.startswith("clauselens")
        if name.startswith("_") or not is_ours:
            continue
        if function is member:
            yield call(function)
        elif function.__doc__:
            yield name, first_paragraph(function)


def entries_of(section: str) -> Iterator[Entry]:
    for names, kind, meaning in ENTRY.findall(section):
        kind = kind.removesuffix(", optional")
        is_telling = "{" in kind or "default" in kind
        yield names, f"({kind}) {one_line(meaning)}" if is_telling else one_line(meaning)


def python() -> Iterator[str]:
    yield "## Python"
    yield "The estimators import from `clauselens`. Settings come first. `help()` has each whole docstring."
    listed: set[Entry] = set()
    for cls in CLASSES:
        _, *parts = SECTION.split(inspect.cleandoc(cls.__doc__))
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        attributes = list(entries_of(sections["Attributes"]))
        methods = members(cls, {name for names, _ in attributes for name in names.split(", ")})
        yield f"### {cls.__name__}"
        yield first_paragraph(cls)
        yield bullets(entries_of(sections["Parameters"]), listed)
        yield "Once fitted:"
        yield bullets([*attributes, *methods], listed)
    for module, functions in FUNCTIONS.items():
        yield f"### {module}"
        yield bullets(map(call, functions), set())
    for cls in (evaluate.Outcomes, Figures):
        yield f"### {cls.__name__}"
        yield first_paragraph(cls)
        yield bullets(members(cls, set()), set())


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices(part)]


def option(parameter: Any) -> Entry:
    name = "/".join(parameter.opts + parameter.secondary_opts)
    value = parameter.metavar or "|".join(choices(parameter.type_descriptor.annotation))
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    meaning = one_line(parameter.help)
    if default not in (None, "") and not parameter.is_flag:
        meaning += f" Default: {default}."
    return f"{name} {value}".rstrip(), meaning


def commands() -> Iterator[str]:
    yield "## Commands"
    listed: set[Entry] = set()
    panels: dict[str, list[Entry]] = {}
    for name, command in get_command(app).commands.items():
        words, own, shared = ["clauselens", name], [], {}
        for parameter in command.params:
            if isinstance(parameter, TyperArgument):
                words.append(parameter.metavar if parameter.required else f"[{parameter.name.upper()}]")
            elif parameter.rich_help_panel:
                shared.setdefault(parameter.rich_help_panel, []).append(option(parameter))
            else:
                own.append(option(parameter))
                if parameter.required:
                    words.append(own[-1][0])
        panels |= shared
        links = [f"- [{title}](#{title.lower().replace(' ', '-')})" for title in shared]
        yield f"### {name}"
        yield f"`{' '.join(words)}`: {one_line(command.help)}"
        yield "\n".join([bullets(own, listed), *links])
    for title, options in panels.items():
        yield f"### {title}"
        yield bullets(options, set())


def openapi() -> dict[str, Any]:
    """Of the routes alone, since a whole server would need a home folder."""
    api = FastAPI()
    for router in [*(module.router for module in ROUTES), report_router(lambda *_: "")]:
        api.include_router(router)
    return api.openapi()


def route(method: str, path: str, operation: dict[str, Any], schemas: dict[str, Any]) -> Entry:
    query = "&".join(own["name"] for own in operation.get("parameters", ()) if own["in"] == "query")
    meaning = one_line(operation.get("description"))
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    if "$ref" in body:
        meaning += f" Body: {quoted(schemas[body['$ref'].rpartition('/')[2]]['properties'])}."
    return f"{method.upper()} {path}?{query}".removesuffix("?"), meaning


def routes() -> Iterator[str]:
    document = openapi()
    general, of_a_run = [], []
    for path, operations in document["paths"].items():
        entries = general
        if path.startswith(f"{RUN}/"):
            entries, path = of_a_run, path.removeprefix(RUN)
        for method, operation in operations.items():
            entries.append(route(method, path, operation, document["components"]["schemas"]))
    yield "## Routes"
    yield "A server's `/api/docs` has every field of every request and answer. See also [HTTP](http.md)."
    for prefix, entries in (("/api", general), (f"/api{RUN}", of_a_run)):
        yield f"Under `{prefix}`:"
        yield bullets(entries, set())


def reference() -> str:
    return "\n\n".join([OPENING, *python(), *commands(), *routes()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
