"""Splitting a text into words, as `encoding/words.py` does. No two databases agree on LOWER."""

import unicodedata
from functools import cache

from clauselens.encoding.conditions import sql_constant, words_of
from clauselens.encoding.words import Splitter
from clauselens.export.sql.dialects import SqlDialect

# Loose apostrophes go. Then each space becomes "<>", and where two meet, the "><" between them goes.
_TIDIED = "REPLACE(REPLACE(spelt, ' ''', '  '), ''' ', '  ')"
_SINGLY_SPACED = f"REPLACE(REPLACE(REPLACE({_TIDIED}, ' ', '<>'), '><', ''), '<>', ' ')"

_JAMO = "".join(map(chr, [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]))  # they join to Korean syllables


def splitting(dialect: SqlDialect, variable: str, splitter: Splitter) -> list[str]:
    """Steps of a WITH RECURSIVE. The last is named by `words_step`, and lacks the rows that are in doubt."""
    name, padded = f"clauselens_{variable}", f"' ' || COALESCE({variable}, '') || ' '"
    changed = {old: new for old, new in splitter.spelling.items() if old != new}
    if dialect.has_patterns:
        others = sql_constant(f"[^{''.join(splitter.spelling)}]")
        old, new = (sql_constant("".join(letters)) for letters in (changed, changed.values()))
        spelt = f"TRANSLATE(REGEXP_REPLACE({padded}, {others}, ' ', 'g'), {old}, {new})"
        spelling, done = f"SELECT clauselens_row, {spelt} FROM clauselens_inputs", "TRUE"
    else:
        spelling, done = _letter_by_letter(name, padded, splitter, changed)
    words = f"SELECT clauselens_row, {_SINGLY_SPACED} AS {words_of(variable)}\n  FROM {name} WHERE {done}"
    return [
        f"{name}(clauselens_row, spelt) AS (\n  {spelling}\n)",
        f"{words_step(variable)} AS MATERIALIZED (\n  {words}\n)",
    ]


def words_step(variable: str) -> str:
    return f"clauselens_{words_of(variable)}"


def _letter_by_letter(name: str, padded: str, splitter: Splitter, changed: dict[str, str]) -> tuple[str, str]:
    """The query, and the condition that a row of it is finished.

    Each round finds the first character that is not yet a lower-case letter or a space, and replaces it
    throughout. An accent is replaced with the letter before it, or by NULL if the two make no known letter.
    """
    spelling, (joined, respelt) = splitter.spelling, _unicode_forms()
    finished = {" ", *spelling.values()}
    changed = changed | {
        old: "".join(spelling[letter] for letter in new)
        for old, new in respelt.items()
        if old not in spelling and all(letter in spelling for letter in new)
    }
    pairs = {pair: spelling[letter] for pair, letter in joined.items() if letter in spelling}
    pairs = {pair: letter for pair, letter in pairs.items() if pair[0] in finished}
    accents = sql_constant("".join(sorted({pair[1] for pair in joined} | {*_JAMO})))
    rest = f"LTRIM(spelt, {sql_constant(''.join(sorted(finished)))})"
    first, pair = f"SUBSTR({rest}, 1, 1)", f"SUBSTR(spelt, LENGTH(spelt) - LENGTH({rest}), 2)"
    with_accent = f"REPLACE(spelt, {pair}, CASE {pair} {_whens(pairs)} END)" if pairs else "NULL"
    query = f"""SELECT clauselens_row, {padded} FROM clauselens_inputs
  UNION ALL
  SELECT clauselens_row, CASE WHEN LTRIM({first}, {accents}) = '' THEN {with_accent}
    ELSE REPLACE(spelt, {first}, CASE {first} {_whens(changed)} ELSE ' ' END) END
  FROM {name} WHERE {rest} <> ''"""
    # An accent that is a letter by itself never comes first.
    unjoined = [f"spelt NOT LIKE {sql_constant(f'%{pair}%')}" for pair in joined if finished >= {*pair}]
    return query, " AND ".join([f"{rest} = ''", *unjoined])


def _whens(replacements: dict[str, str]) -> str:
    return " ".join(f"WHEN {sql_constant(old)} THEN {sql_constant(new)}" for old, new in replacements.items())


@cache
def _unicode_forms() -> tuple[dict[str, str], dict[str, str]]:
    """What NFC does: the pairs that it joins into a letter, and the characters that it spells otherwise."""
    joined, respelt = {}, {}
    for character in map(chr, range(0x10000)):
        parts = unicodedata.decomposition(character)
        if not parts or parts.startswith("<"):
            continue
        if unicodedata.is_normalized("NFC", character):
            joined["".join(chr(int(part, 16)) for part in parts.split())] = character
        else:
            respelt[character] = unicodedata.normalize("NFC", character)
    return joined, respelt
