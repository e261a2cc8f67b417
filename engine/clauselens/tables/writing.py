"""CSV for download, in which a user's text cannot become a formula."""

import re

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]+")
# A spreadsheet set to semicolons or tabs starts a new cell inside ours.
_INNER_FORMULA = re.compile(r"(?<=[;\t])(?=\s*[=+@]|\s*-[^\d\s])")


def to_csv(frame: pd.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run gets an apostrophe in front. Numbers stay as they are."""
    safe = frame.copy(deep=False)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            column = frame.iloc[:, at].astype(object)
            risky = {value: _defused(value) for value in column.dropna().unique() if isinstance(value, str)}
            if any(before != after for before, after in risky.items()):
                safe.isetitem(at, [risky.get(value, value) for value in column])
    safe.columns = pd.Index([_defused(str(name)) for name in frame.columns])
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def as_people_write(rows: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers without `.0` and days without `00:00:00`, whatever else their column holds."""
    written = rows.copy(deep=False)
    for at, dtype in enumerate(rows.dtypes):
        if dtype.kind in "fM":
            column = rows.iloc[:, at]
            texts = column.astype("str").str.replace(r"( 00:00:00)?(\.0+)?$", "", regex=True)
            written.isetitem(at, texts.array)
    return written


def _defused(text: str) -> str:
    text = _INNER_FORMULA.sub("'", text.replace("\r\n", "\n").replace("\r", "\n"))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
