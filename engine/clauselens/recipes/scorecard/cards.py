"""Between the search's clauses and the model's `Card`, which has the target's units and the evidence."""

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import HAS, LACKS, Encoder
from clauselens.jit import kernel
from clauselens.model.card import Card
from clauselens.model.clause_set import summable
from clauselens.model.terms.rule import conditions_of
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import UNUSED, Clauses
from clauselens.recipes.scorecard.scores import Scores
from clauselens.recipes.scorecard.sizes import SizePath, Variant
from clauselens.recipes.scorecard.word_weights import WordWeights

_FIELDS_AT_ONCE = 8  # in one field alone, each row would wait for the last one's sum


def make_card(
    path: SizePath, size: int, losses: Floats, scores: Scores, sample: Sample, temperature: float
) -> Card:
    """`sample` are the rows that the path was fitted to."""
    encoder, coding = scores.encoder, scores.coding
    code_rows, code_outcomes = count_outcomes(scores, sample)
    rules = [path.rules(score) for score in range(scores.count)]
    first_rule = np.cumsum([0, *(own.size for own in rules)])
    evidence = np.hstack([_evidence(own, path, scores, sample, score) for score, own in enumerate(rules)])
    shifts = coding.class_shifts * temperature

    size_variants = np.empty_like(path.counts)
    biases: list[float] = []
    curves, rule_weights = [], []
    for score, variants in enumerate(path.variants):
        for count, variant in variants.items():
            size_variants[path.counts[:, score] == count, score] = len(biases)
            renumbered = variant._replace(clauses=in_encoder(variant.clauses, scores))
            bias, values = _centred(renumbered, encoder, code_rows)
            bias += _add_words(values, path.words[score], encoder)
            weights = np.zeros(first_rule[-1])
            weights[first_rule[score] :][:count] = variant.weights[variant.clauses.size - count :]
            biases.append(float(coding.in_model_units(np.array(bias))) + shifts[score])
            curves.append(values * coding.weight_unit)
            rule_weights.append(weights * coding.weight_unit)
    return Card(
        code_rows,
        code_outcomes,
        allowed_codes(in_encoder(Clauses.joined(rules), scores), encoder),
        np.repeat(np.arange(scores.count), np.diff(first_rule)),
        evidence[0],
        evidence[1] * coding.unit + coding.offset,
        evidence[2] * coding.unit + coding.offset,
        np.array(biases),
        np.array(curves),
        np.array(rule_weights),
        size_variants,
        losses,
        size,
        np.bincount(scores.searched, scores.layout.direction, len(encoder.fields)).astype(np.int64),
    )


def rules_in(card: Card, encoder: Encoder, score: int) -> Clauses:
    """The rules of one score that are in force, to go on learning from."""
    own = np.flatnonzero((card.rule_score == score) & (card.weights != 0))
    return rules_of(card.rule_allowed[own], encoder)._replace(sign=np.sign(card.weights[own]))


def rules_of(rule_allowed: Bools, encoder: Encoder) -> Clauses:
    rule, field, allowed = conditions_of(rule_allowed, encoder)
    return Clauses.of_conditions(len(rule_allowed), rule, encoder.leading_fields.searchsorted(field), allowed)


def in_encoder(clauses: Clauses, scores: Scores) -> Clauses:
    """With each field's position in the encoder, in place of that among the searched fields."""
    if scores.groups:  # every level passes as its group's first does
        clauses = clauses._replace(allowed=clauses.allowed.copy())
        for field, heads in scores.groups.items():
            own = clauses.fields == field
            clauses.allowed[own, : len(heads)] = clauses.allowed[own][:, heads]
    return clauses._replace(
        fields=np.where(clauses.fields == UNUSED, UNUSED, scores.searched[clauses.fields])
    )


def _add_words(values: Floats, words: WordWeights | None, encoder: Encoder) -> float:
    """Add the words to the values of the codes, and return what the bias gains.

    A text's term is not centred: lacking it adds nothing, so that each word is one line.
    """
    first = encoder.first_codes[:-1][encoder.is_term]
    lacking = values[first + LACKS]
    values[first + HAS] -= lacking
    values[first + LACKS] = 0
    if words is None:
        return float(lacking.sum())
    values[encoder.first_codes[words.fields] + HAS] += words.weights
    return float(lacking.sum() + words.bias)


def _centred(variant: Variant, encoder: Encoder, code_rows: Floats) -> tuple[float, Floats]:
    """The bias, and the value of each code. A code off the scale that no row has gets 0, the average."""
    places, exists = encoder.code_places
    is_step = variant.clauses.lengths == 1
    weights = summable(variant.weights[is_step])  # so that the codes of one step get the very same sum
    values = np.zeros(places.shape)
    allowed = variant.clauses.allowed[is_step, 0, : places.shape[1]]
    np.add.at(values, variant.clauses.fields[is_step, 0], weights[:, None] * allowed)
    rows = code_rows[places] * exists
    means = (values * rows).sum(axis=1) / rows.sum(axis=1)
    lowest = np.where(rows > 0, values, np.inf).min(axis=1)
    varies = ((values != lowest[:, None]) & (rows > 0)).any(axis=1)
    on_scale = np.zeros(places.shape, bool)
    for field in np.flatnonzero(varies):
        on_scale[field, encoder.fields[field].scale.start : encoder.fields[field].scale.stop] = True
    values = (values - means[:, None]) * ((rows > 0) | on_scale) * varies[:, None]
    return float(variant.weights[0] + means.sum()), values[exists]


def allowed_codes(rules: Clauses, encoder: Encoder) -> Bools:
    """(rules, codes of all fields)."""
    allowed = np.ones((rules.size, encoder.first_codes[-1]), bool)
    for rule, place in np.argwhere(rules.fields != UNUSED):
        first, stop = encoder.first_codes[rules.fields[rule, place] :][:2]
        allowed[rule, first:stop] = rules.allowed[rule, place, : stop - first]
    return allowed


def _evidence(rules: Clauses, path: SizePath, scores: Scores, sample: Sample, score: int) -> Floats:
    """(3, rules): each rule's rows, their mean outcome, and the mean that the curves alone expect."""
    if not rules.size:
        return np.zeros((3, 0))
    rows, alone = scores.rows(sample, score, path.words[score]), path.variants[score][0]
    expected = rows.expected(alone.clauses.fired(rows.codes).scores(alone.weights))
    design = rules.fired(rows.codes)
    count = design.sums(rows.weight)
    return np.array(
        [count, design.sums(rows.weight * rows.y) / count, design.sums(rows.weight * expected) / count]
    )


def count_outcomes(scores: Scores, sample: Sample) -> tuple[Floats, Floats]:
    """The rows with each code, and the sum of their outcomes for each score."""
    task, codes = scores.coding.target.task, np.ascontiguousarray(sample.codes)
    amounts = sample.weight * task.amounts(scores.coding.decode(sample.y))
    sums = np.zeros((len(scores.coding.target.outputs), scores.encoder.first_codes[-1], 2))
    _sum_by_code(codes, scores.encoder.first_codes, task.outputs(sample.y), sample.weight, amounts, sums)
    return sums[:, :, 0].sum(axis=0), sums[list(task.scored_outputs), :, 1]


@kernel
def _sum_by_code(
    codes: Codes, first_codes: Ints, output: Ints, weights: Floats, amounts: Floats, sums: Floats
) -> None:
    """Add the rows' weights and amounts to `sums`, which is (outputs, codes of all fields, 2)."""
    for first in range(0, len(codes), _FIELDS_AT_ONCE):
        own_codes, own_first = codes[first : first + _FIELDS_AT_ONCE], first_codes[first:]
        for row in range(len(weights)):
            own_sums, weight, amount = sums[output[row]], weights[row], amounts[row]
            for field in range(len(own_codes)):
                code = np.uint64(own_first[field] + own_codes[field, row])
                own_sums[code, 0] += weight
                own_sums[code, 1] += amount
