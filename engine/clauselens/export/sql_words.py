"""Splitting text into words as `encoding/words.py` does, in SQL with no regular expression and no LOWER.

Databases agree on neither. So a recursive step finds the first character that is not yet a lower-case letter
or a space, and replaces it throughout the text, until there is none.
"""

from clauselens.encoding.conditions import sql_constant, words_of
from clauselens.encoding.words import Splitter

_STEP = """\
), {name}(clauselens_row, spelt) AS (
  SELECT clauselens_row, ' ' || COALESCE({variable}, '') || ' ' FROM clauselens_inputs
  UNION ALL
  SELECT clauselens_row, REPLACE(spelt, {first}, CASE {first}
    {spellings} ELSE ' ' END)
  FROM {name} WHERE {rest} <> ''
), {name}_done AS MATERIALIZED (
  SELECT clauselens_row, {words} AS {words_variable}
  FROM {name} WHERE {rest} = ''
"""

# Loose apostrophes go. Then each space becomes "<>", and where two meet, the "><" between them goes.
_TIDIED = "REPLACE(REPLACE(spelt, ' ''', '  '), ''' ', '  ')"
_SINGLY_SPACED = f"REPLACE(REPLACE(REPLACE({_TIDIED}, ' ', '<>'), '><', ''), '<>', ' ')"


def splitting(variable: str, splitter: Splitter) -> tuple[str, str]:
    """The steps of a WITH RECURSIVE that give a text's words, and the join that brings those in."""
    name = f"clauselens_{variable}"
    finished = "".join(sorted({" ", *splitter.spelling.values()}))
    rest = f"LTRIM(spelt, {sql_constant(finished)})"
    changed = [pair for pair in splitter.spelling.items() if pair[0] != pair[1]]
    steps = _STEP.format(
        name=name,
        variable=variable,
        rest=rest,
        first=f"SUBSTR({rest}, 1, 1)",
        spellings=" ".join(f"WHEN {sql_constant(old)} THEN {sql_constant(new)}" for old, new in changed),
        words=_SINGLY_SPACED,
        words_variable=words_of(variable),
    )
    return steps, f" JOIN {name}_done USING (clauselens_row)"
