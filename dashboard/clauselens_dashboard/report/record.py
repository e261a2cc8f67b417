"""The parts of a report that one signs for: what was decided, how the model was made, and who agrees."""

from collections.abc import Mapping
from typing import Any

from dash import html
from dash.development.base_component import Component

from clauselens.explain import provenance
from clauselens.explain.summary import cutoff_sentence, edit_sentence
from clauselens.model.clause_set import ClauseSet
from clauselens.model.scorecard import Scorecard
from clauselens.model.snapshot import Model
from clauselens.storage.fingerprint import fingerprint
from clauselens_dashboard.report.sections import ReportSection
from clauselens_dashboard.shell.blocks import Children, panel
from clauselens_dashboard.text import count, percent
from clauselens_server.models.kinds import kind_of
from clauselens_server.records.rows import Role, RunRows
from clauselens_server.records.runs import Run
from clauselens_server.timeline.history import Scene

UNSPLIT = "not known: if the model has seen some of these rows, the metrics flatter it"


def steering(model: Scorecard) -> dict[str, Children]:
    edits = [html.Li(edit_sentence(model, edit)) for edit in model.edits]
    return {**provenance.constraints(model), "Edits": html.Ol(edits) if edits else "none"}


def decisions(model: ClauseSet, steered: Mapping[str, Children]) -> list[ReportSection]:
    """What people have decided about the model, as against what it has learnt. None if they cannot have."""
    lines = dict(steered)
    if model.target.task.has_cutoff:
        lines["Cut-off"] = cutoff_sentence(model).removeprefix("Cut-off: ")
    if not lines:
        return []
    return [
        ReportSection(
            panel("decisions", "Decisions", "What was it told, and what was changed?", _listed(lines))
        )
    ]


def facts(
    run: Run, rows: RunRows, model: Model, origin: Mapping[str, Any], scene: Scene | None = None
) -> ReportSection:
    """What someone needs to make the same model again. `origin` is as the model's `origin_`."""
    data = f"{run.name}, {count(run.table_rows, 'row')}"
    moment = scene.moment if scene else None
    if moment is not None and moment.learnt_rows:
        data += f", and {moment.learnt_rows:,} fed later"
    lines = {"Data": data, "SHA-256 of the data": run.data_hash}
    if origin.get("sha256") not in (None, run.data_hash):
        lines["Trained on"] = f"another file, with the SHA-256 {origin['sha256']}"
    lines |= provenance.reading(origin)
    if kind_of(run).has_target:
        lines["Target"] = f"{run.target} ({run.task})"
    if run.event is not None:
        lines["Target"] = f"{run.target}, as the time to the event {run.event}"
    if run.exposure is not None:
        lines["Exposure"] = run.exposure
    if "weight" in origin:
        in_metrics = "and in every metric" if rows.weight else "only: these rows have none"
        lines["Weights"] = f"{origin['weight']}, in training {in_metrics}"
    seed = run.settings.get("random_state")
    lines |= {
        "Split": _split(run, rows, scene),
        "Seed": "none was set" if seed is None else str(seed),
        "Model": kind_of(run).name + (f", by the {run.recipe} recipe" if run.recipe else ""),
        "Settings": provenance.settings_in_words(run.settings),
        "Columns used": kind_of(run).inputs_in_words(run, model),
        "Columns left out": ", ".join(run.drop) or "none",
    }
    if moment is not None and moment.chosen.rules is not None:
        lines["Size"] = f"set to at most {count(moment.chosen.rules, 'rule')}"
    if moment is not None and moment.fraction < 1:
        lines["Training"] = f"only {percent(moment.fraction)} done"
    return ReportSection(panel("record", "Record", "How was it made?", _listed(lines)))


def signatures(model: Model) -> ReportSection:
    """The fingerprint ties a signature to this very model: any edit, size or cut-off changes it."""
    blanks = [
        html.Div([html.Strong(part), *(html.Span(blank) for blank in ("Name", "Date", "Signature"))])
        for part in ("Prepared by", "Approved by")
    ]
    words = f"For the model above, whose fingerprint is {fingerprint(model)}."
    return ReportSection(panel("signatures", "Signatures", words, html.Div(blanks, className="signatures")))


def _split(run: Run, rows: RunRows, scene: Scene | None) -> str:
    if not kind_of(run).has_target:
        return "none: each row is scored by scorecards that have not learnt from it"
    if not {Role.TRAINED, Role.FED} & set(rows.roles):
        return UNSPLIT
    counts = {role.words: len(rows.positions(role)) for role in Role}
    if scene is not None:
        counts["not reached in training"] = counts[Role.TRAINED.words] - scene.trained_rows
        counts[Role.TRAINED.words] = scene.trained_rows
    roles = [f"{n_rows:,} {words}" for words, n_rows in counts.items() if n_rows]
    return f"{provenance.split_in_words(run.split.model_dump())} ({', '.join(roles)})"


def _listed(lines: Mapping[str, Children]) -> Component:
    return html.Dl([part for name, words in lines.items() for part in (html.Dt(name), html.Dd(words))])
