"""The time zone of a column. A table holds its times in UTC, and `attrs` says in which zone they were."""

from collections.abc import Mapping
from datetime import timezone
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from clauselens.arrays import Array

ZONES = "clauselens.zones"
"""In a DataFrame's `attrs`: the zone of each column whose times were converted to UTC."""

# Offsets fit many zones. These come first, since they have the rules that most people live by.
_COMMON = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("Australia/Sydney", "Pacific/Auckland"),
)


def zone_of(moments: Array, offsets: Array) -> str:
    """A zone whose clocks had these offsets at these moments in UTC. Failing that, the largest offset."""
    by_time = pd.Series(offsets, pd.DatetimeIndex(moments, tz="UTC")).sort_index()
    changes = (by_time != by_time.shift(1)) | (by_time != by_time.shift(-1))
    if by_time.nunique() > 1:
        for zone in (*_COMMON, *sorted(available_timezones())):
            if _fits(zone, by_time[changes].head(100)) and _fits(zone, by_time):
                return zone
    return str(timezone(pd.Timedelta(offsets.max()).to_pytimedelta()))


def with_zones_noted(table: pd.DataFrame, zones: Mapping[str, str | None]) -> pd.DataFrame:
    """Changes `table`."""
    if known := {name: zone for name, zone in zones.items() if zone}:
        table.attrs[ZONES] = known
    return table


def in_its_zone(column: pd.Series) -> pd.Series:
    """As the file had it. A column without a noted zone stays as it is."""
    zone = column.attrs.get(ZONES, {}).get(column.name)
    if zone is None or not pd.api.types.is_datetime64_dtype(column):
        return column
    zoned: pd.Series = column.dt.tz_localize("UTC").dt.tz_convert(zone)
    return zoned


def _fits(zone: str, offsets: pd.Series) -> bool:
    moments = pd.DatetimeIndex(offsets.index)
    own = moments.tz_convert(zone).tz_localize(None) - moments.tz_localize(None)
    return np.array_equal(own, offsets)
