"""Text columns: which are text, how they split, and what models learn from them."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from clauselens import ChecklistClassifier, TsetlinClassifier, TsetlinRegressor, load
from clauselens.encoding import HAS, Levels, Text, fit_encoder
from clauselens.encoding.vocabulary import choose_terms
from clauselens.encoding.words import Splitter
from clauselens.model.edit import Edit, Values
from clauselens.tables import prepare
from clauselens.tables.checks.kinds import kind_of

HAS_IT = np.arange(HAS + 1) == HAS
FILLER = np.array([f"{a}{b}{c}" for a in "bdfgklm" for b in "aeiou" for c in "nprst"])


def reviews(n_rows, seed=0, words=("refund", "thanks"), space=" "):
    """Filler words, among which each of the given ones stands in half of the rows. And where they do."""
    random = np.random.default_rng(seed)
    has = random.random((n_rows, len(words))) < 0.5
    texts = [
        space.join(random.permutation([*random.choice(FILLER, 8), *np.compress(own, words)])) for own in has
    ]
    return pd.DataFrame({"review": texts}), has.T


@pytest.fixture(scope="module")
def fitted():
    X, (refund, thanks) = reviews(600)
    X.loc[:3, "review"] += " zebracorn"
    return TsetlinClassifier(random_state=0).fit(X, refund & ~thanks)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Don’t  BUY, 'it'", ["don't", "buy", "it", "don't buy", "buy it"]),
        ("<b>ok</b>😀!", ["b", "ok", "b", "b ok", "ok b", "😀", "!"]),
        ("ΟΔΌΣ Да", ["οδόσ", "да", "οδόσ да"]),
        ("हिन्दी", ["हिन्दी"]),
        ("退款了ok", ["ok", "退", "退款", "退款了", "款", "款了", "了"]),
        (" \n", []),
    ],
)
def test_a_text_splits_into_words_pairs_signs_and_runs(text, terms):
    splitter = Splitter.fitted([text])
    assert splitter.terms(text) == terms
    assert [found.term for found in splitter.occurrences(text)] == terms


def test_each_word_is_one_line_with_its_rows(fitted):
    _, (refund, thanks) = reviews(600)
    line = fitted.curves().set_index("text").loc['review has "refund"']
    assert line["weight"] > 1
    assert line["rows"] == refund.sum()
    assert line["observed"] == pytest.approx(1 - thanks[refund].mean())


def test_a_word_of_four_rows_is_nowhere_in_the_file(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    with zipfile.ZipFile(io.BytesIO(fitted.to_bytes())) as file:
        content = b"".join(map(file.read, file.namelist()))
    assert b"refund" in content
    assert b"zebracorn" not in content
    X, _ = reviews(50, seed=1)
    assert (load(tmp_path / "model").decision_function(X) == fitted.decision_function(X)).all()


def test_odd_cells_score_by_their_words(fitted):
    texts = [None, "", "🦄", "REFUND", "<p>refund</p>🦄", "zzz " * 25_000 + "refund"]
    scores = fitted.decision_function(pd.DataFrame({"review": texts}))
    assert scores[0] == scores[1] == scores[2] < scores[3] == scores[4] == scores[5]


@pytest.mark.parametrize(
    "model",
    [
        TsetlinClassifier(random_state=0),
        TsetlinClassifier(recipe="cascade", random_state=0, max_terms=50),
        TsetlinClassifier(recipe="paper", random_state=0, max_terms=50, epochs=5),
        ChecklistClassifier(random_state=0),
    ],
    ids=["scorecard", "cascade", "paper", "checklist"],
)
def test_every_model_learns_from_words(model):
    (X, has), (new, new_has) = reviews(500), reviews(200, seed=1)
    assert model.fit(X, has[0] & ~has[1]).score(new, new_has[0] & ~new_has[1]) > 0.97


def test_a_rule_joins_words():
    X, (refund, thanks) = reviews(1000)
    model = TsetlinRegressor(random_state=0).fit(X, 10.0 * (refund & ~thanks))
    assert '"refund" AND review' in model.rules()["text"].iloc[0].replace("thanks", "refund")
    rows = pd.DataFrame({"review": ["refund", "refund thanks", "thanks", "ban"]})
    assert model.predict(rows) == pytest.approx([10, 0, 0, 0], abs=0.5)


def test_a_script_without_spaces_is_learnt_by_its_characters():
    random = np.random.default_rng(0)
    characters = [chr(0x4E00 + i) for i in range(60)]
    y = random.random(400) < 0.5
    halves = ["".join(random.choice(characters, 8)) for _ in range(800)]
    texts = [
        a + ("退款" if wanted else "款退") + b
        for a, b, wanted in zip(halves[:400], halves[400:], y, strict=True)
    ]
    X = pd.DataFrame({"note": texts})
    assert TsetlinClassifier(random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) == 1


def test_text_and_a_number_beat_either_alone():
    X, (refund, thanks) = reviews(3000)
    random = np.random.default_rng(1)
    X["price"] = random.normal(size=len(X))
    y = 2.0 * refund - 2.0 * thanks + 1.5 * X["price"] + random.logistic(size=len(X)) > 0

    def accuracy(columns):
        model = TsetlinClassifier(random_state=0).fit(X[columns][:1500], y[:1500])
        return model.score(X[columns][1500:], y[1500:])

    assert accuracy(["review", "price"]) > max(accuracy(["review"]), accuracy(["price"])) + 0.04


def test_noise_gets_no_words_at_any_moment():
    X, _ = reviews(1500)
    y = np.random.default_rng(1).random(len(X)) < 0.5
    snapshots = []
    model = TsetlinClassifier(random_state=0, max_terms=40).fit(X, y, snapshots.append)
    assert len(model.clauses()) <= 2
    codes = model.model_.encoder.encode(X)
    early = [snapshot.model for snapshot in snapshots if snapshot.progress.rows_seen < 200]
    assert max(np.mean(own.predictions(codes) == y) for own in early) < 0.54


def test_the_order_of_the_rows_leaves_no_mark():
    X, has = reviews(300)
    first = TsetlinClassifier(random_state=0).fit(X, has[0])
    second = TsetlinClassifier(random_state=0).fit(X[::-1], has[0][::-1])
    assert (first.decision_function(X) == second.decision_function(X)).all()


def test_text_columns_share_the_terms_and_take_the_telling_ones():
    X, (refund, _) = reviews(300)
    X["title"] = reviews(300, seed=1)[0]["review"]
    encoder = fit_encoder(X, refund.astype(int), max_terms=10)
    assert np.bincount(encoder.field_feature[encoder.is_term]).tolist() == [5, 5]
    assert encoder.fields[1].term == "refund"
    assert ((encoder.encode(X)[1] == HAS) == refund).all()


def test_a_stream_from_nothing_gains_words_however_it_is_batched():
    X, (refund, _) = reviews(300)
    whole = TsetlinClassifier(random_state=0)
    predicted = whole.score_then_learn(X, refund)
    assert np.mean(predicted[150:] == refund[150:]) > 0.95
    parts = (
        TsetlinClassifier(random_state=0).partial_fit(X[:77], refund[:77]).partial_fit(X[77:], refund[77:])
    )
    assert (parts.decision_function(X) == whole.decision_function(X)).all()


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("The {a} broke, and {b} too", "text"),
        ("PAID AT {A} {B}", "text"),
        ("{a}，请退款给我{b}", "text"),
        ("{T}, Mr. {U}", "identifier"),
        ("https://shop.example/{a}/{b}", "identifier"),
        ("{a}.{b}@shop.example", "identifier"),
        ("ZX {n} 77{n}", "identifier"),
    ],
)
def test_names_addresses_and_codes_are_not_text(pattern, kind):
    pairs = enumerate(np.random.default_rng(0).choice(FILLER, (200, 2)))
    values = [
        pattern.format(a=a, b=b, A=a.upper(), B=b.upper(), T=a.title(), U=b.title(), n=n)
        for n, (a, b) in pairs
    ]
    assert kind_of("column", pd.Series(values)) == kind


@pytest.mark.parametrize(("kind", "field"), [("text", Text), ("category", Levels)])
@pytest.mark.parametrize("n_different", [4, 200])
def test_the_kind_that_the_user_chose_holds(kind, field, n_different):
    table = pd.concat([reviews(n_different)[0]] * (200 // n_different), ignore_index=True)
    problem = prepare(table.assign(y=[0, 1] * 100), "y", kinds={"review": kind, "y": "number"})
    assert isinstance(fit_encoder(problem.training()[0]).fields[0], field)


@pytest.mark.parametrize("recipe", ["scorecard", "cascade"])
def test_the_shades_spell_the_text_and_add_up_to_the_column(recipe):
    X, (refund, thanks) = reviews(400)
    X["price"] = np.arange(len(X)) % 7
    y = np.where(refund & ~thanks, "cross", np.where(X["price"] > 3, "rich", "glad"))
    model = TsetlinClassifier(recipe=recipe, random_state=0, max_terms=60).fit(X, y)
    for text in [*X["review"][:3], "<b>Refund</b>, refund 😀 thanks", None]:
        row = pd.DataFrame({"review": [text], "price": [5]})
        shaded = model.shaded_text(row, "review", "cross")
        assert "".join(piece.text for piece in shaded.pieces) == (text or "")
        assert shaded.total == pytest.approx(model.shapley(row).values[0, 0, 0])


def test_a_word_is_shaded_by_its_weight_against_the_usual_row(fitted):
    model = fitted.resized(0)
    weight = model.curves().set_index("text")["weight"]['review has "refund"']
    usual = model.curves().set_index("text")["rows"]['review has "refund"'] / model.model_.training_rows
    pieces = model.shaded_text(pd.DataFrame({"review": ["zz Refund zz"]}), "review").pieces
    assert [piece.contribution for piece in pieces] == pytest.approx([0, weight * (1 - usual), 0])
    assert set(model.words(reviews(100)[0], "review")["term"][:2]) == {"refund", "thanks"}


@pytest.mark.parametrize(
    "model",
    [
        TsetlinClassifier(random_state=0, max_terms=60),
        TsetlinRegressor(random_state=0),
        TsetlinClassifier(recipe="cascade", random_state=0, max_terms=300),
    ],
    ids=["in the place of idle ones", "a number", "cascade"],
)
def test_a_stream_gains_words_that_come_late_however_it_is_cut_and_saved(model, tmp_path):
    (early, (refund, _)), (late, (broken, _)) = reviews(300), reviews(900, 1, ("broken", "thanks"))
    early["n"], late["n"] = np.arange(300) % 5, np.arange(900) % 5
    late.loc[895, "review"] += " zebracorn"
    model.fit(early, refund.astype(int)).save(tmp_path / "model")
    load(tmp_path / "model").partial_fit(late[:333], broken[:333].astype(int)).save(tmp_path / "model")
    in_parts = load(tmp_path / "model").partial_fit(late[333:], broken[333:].astype(int))
    predicted = model.score_then_learn(late, broken.astype(int))
    assert np.mean(np.abs(predicted - broken)[-200:]) < 0.05
    assert model.model_.encoder.is_term.sum() <= (model.max_terms or 2000)
    assert (in_parts.model_.weight == model.model_.weight).all()
    assert b"zebracorn" not in model.to_bytes()


def test_an_edited_word_holds_in_a_stream_and_the_model_it_came_from_is_untouched():
    X, (refund, _) = reviews(300)
    later, (broken,) = reviews(40, seed=1, words=["broken"])
    model = TsetlinClassifier(random_state=0).fit(X, refund).partial_fit(later[:20], broken[:20])
    before = model.to_bytes()
    edited = model.edit('review has "refund"', 0.5).partial_fit(later[20:], broken[20:])
    assert edited.curves().set_index("text").weight['review has "refund"'] == 0.5
    assert model.to_bytes() == before


@pytest.mark.parametrize(("n_alone", "term"), [(4, "top"), (40, "top up")])
def test_a_pair_takes_a_scarce_place_only_if_it_says_much_more_than_its_words(n_alone, term):
    texts = ["top up"] * 20 + ["top"] * n_alone + ["up"] * 40 + ["fee"] * 20
    guide = np.array([text == "top up" for text in texts], int)
    assert choose_terms(texts, Splitter.fitted(texts), guide, 1) == [term]


@pytest.mark.parametrize("how", ["fit", "partial_fit"])
def test_a_stream_drops_no_word_that_was_edited(how):
    X, (refund, _) = reviews(400)
    model = getattr(TsetlinClassifier(max_terms=60, random_state=0), how)(X, refund)
    weakest = model.model_.encoder.fields[-5:]
    edits = [
        Edit(f"review has {word.part_name}", 2, "", True, 0, (Values.of(word, HAS_IT),)) for word in weakest
    ]
    later, (*_, broken) = reviews(700, 1, [f"new{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"])
    model = model.steered(None, edits).partial_fit(later, broken)
    weights = model.curves().set_index("text").weight
    assert [weights[edit.text] for edit in edits] == [2] * 5
