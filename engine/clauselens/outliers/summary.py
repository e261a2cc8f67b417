"""What an outlier model did with each column, in sentences."""

from clauselens.outliers.model import OutlierModel
from clauselens.tables.notes import first_few

_NAMES_LISTED = 6


def summary(model: OutlierModel) -> str:
    features, cutoff = model.encoder.features, model.facts.cutoff
    lines = [f"Finds unusual rows, learnt from {model.facts.n_rows:,}. A surprise above {cutoff:.1f} is odd."]
    for position in model.scorecards:
        predictors = ", ".join(model.predictors(position)) or "no other column"
        lines.append(f"  {features[position]}, by {predictors}")
    return "\n".join([*lines, *notes(model)])


def notes(model: OutlierModel) -> list[str]:
    """One sentence for the columns left out, and one for those that were not learnt from the others."""
    found = []
    if model.left_out:
        found.append(f"Left out as free text or identifiers: {first_few(model.left_out, _NAMES_LISTED)}.")
    features, modelled = model.encoder.features, set(model.modelled)
    alone = tuple(name for name in features if name not in modelled)
    if alone:
        found.append(
            f"{len(modelled):,} of {len(features):,} columns were learnt from each other. The rest are past "
            f"the cap (max_columns) or vary too little, and are judged only on their own: "
            f"{first_few(alone, _NAMES_LISTED)}."
        )
    return found
