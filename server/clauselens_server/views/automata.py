"""The automata nearest to a model's clauses, as JSON."""

from dataclasses import asdict
from typing import Any

from clauselens.explain.automata import automata_clause, leading_clauses, nearest_automata
from clauselens.model.snapshot import Snapshot
from clauselens_server.views.outcomes import clause_set

IN_A_FRAME = 4  # clauses. Any other can be asked for by its number


def automata_json(snapshot: Snapshot, clause: int | None = None) -> list[dict[str, Any]]:
    """For this clause of the model, or for its leading ones. Empty if the snapshot has no automata."""
    if (automata := snapshot.automata) is None:
        return []
    model, found = clause_set(snapshot.model), []
    for own in leading_clauses(model, IN_A_FRAME) if clause is None else [clause]:
        number, likeness = nearest_automata(model, automata, own)
        nearest = automata_clause(model, automata, number)
        assert nearest is not None
        about = {"clause": own, "text": model.text(own), "likeness": likeness}
        found.append(about | asdict(nearest) | {"output": model.target.outputs[nearest.output]})
    return found
