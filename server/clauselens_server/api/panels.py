"""Routes for the figures of the live panels: the clusters' sentences, and a feature's bands."""

import math
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from clauselens.explain import observed
from clauselens.explain.bands import band_name
from clauselens.explain.evidence import Evidence
from clauselens.model.target import Label
from clauselens_server.api.context import Answer, Output, Work, output_named
from clauselens_server.views.described_clusters import descriptions
from clauselens_server.views.feature import feature_effects
from clauselens_server.views.outcomes import clause_set

router = APIRouter()
"""Part of the explanations' router, whose prefix it takes."""


class ObservedResponse(BaseModel):
    """A class's share, or the mean value, with its 95% interval. Null where there are too few rows."""

    rows: int
    mean: float | None
    low: float | None
    high: float | None


class ClusterResponse(BaseModel):
    text: str
    share: float
    output: Label
    observed: ObservedResponse


class ClustersResponse(Answer):
    counted_on: str
    clusters: list[ClusterResponse]


class BandResponse(BaseModel):
    field: str
    values: str
    effect: float
    observed: ObservedResponse
    rules: float | None = Field(None, description="Of a scorecard: what its rules add on these rows.")
    others: float | None = Field(None, description="Likewise, for the other columns.")
    mainly: str | None = Field(None, description="The column with the largest part of `others`.")


class Bands(Answer):
    output: Label
    counted_on: str
    bands: list[BandResponse]


@router.get("/clusters")
def clusters(run_id: str, work: Work, at: int | None = None) -> ClustersResponse:
    """The groups of rows that get their prediction for the same reasons."""
    scene = work.history.scene(run_id, at)
    model = clause_set(scene.snapshot.model)
    described, counted = descriptions(scene.rows, model, None)
    found = [
        ClusterResponse(text=text, share=share, output=model.target.outputs[output], observed=_observed(seen))
        for text, share, output, seen in described
    ]
    return ClustersResponse(seq=scene.moment.seq, counted_on=counted, clusters=found)


@router.get("/bands")
def bands(
    run_id: str,
    work: Work,
    feature: Annotated[str, Query(description="A column that the model uses.")],
    output: Output = None,
    at: int | None = None,
) -> Bands:
    """A feature's runs of values, each with its effect and the outcome observed in it."""
    scene = work.history.scene(run_id, at)
    model = clause_set(scene.snapshot.model)
    position = output_named(model.target, output)
    bars = [bar for bar, _ in feature_effects(scene.rows, model, feature, position)]
    found = [
        BandResponse(
            field=bar.field.name,
            values=band_name(bar.field, codes),
            effect=effect,
            observed=_observed(seen),
            **(_beside(own) if own and own.rows else {}),
        )
        for bar in bars
        for codes, effect, seen, own in bar.bands
    ]
    label = model.target.outputs[position]
    return Bands(seq=scene.moment.seq, output=label, counted_on=bars[0].counted, bands=found)


def _beside(own: Evidence) -> dict[str, Any]:
    return {"rules": own.rules, "others": own.others, "mainly": own.mainly}


def _observed(seen: observed.Observed) -> ObservedResponse:
    mean, low, high = (None if math.isnan(value) else value for value in seen[1:])
    return ObservedResponse(rows=seen.rows, mean=mean, low=low, high=high)
