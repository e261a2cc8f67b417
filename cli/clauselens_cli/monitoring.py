"""`clauselens monitor`."""

from typing import Any

import httpx
import typer

from clauselens.errors import ClauseLensError
from clauselens.tables.notes import counted, listed, quoted
from clauselens_cli.feeding import client_for, refusal_of
from clauselens_cli.terminal import show, show_table

ALERT_STATUS = 3  # 1 is an error, such as a server that does not answer, and 2 a mistyped command
_FEATURES_LISTED = 5
_PATIENCE_SECONDS = 600  # after a restart, the server reads the whole log again


def run(url: str, wanted: str | None, token: str | None) -> None:
    has_alerts = False
    with client_for(url, token) as client:
        versions = _get(client, "api/versions")
        chosen = [version for version in versions if wanted in (None, version["id"], version["name"])]
        if not versions:
            raise ClauseLensError("The server has no version to monitor. Keep a model as one first.")
        if not chosen:
            names = listed(version["name"] for version in versions)
            raise ClauseLensError(f"The server has no version {quoted(wanted)}. It has {names}.")
        for version in chosen:
            health = _get(client, f"api/versions/{version['id']}/monitor")
            _show(version, health)
            has_alerts |= bool(health["alerts"])
    if has_alerts:
        raise typer.Exit(ALERT_STATUS)


def _get(client: httpx.Client, path: str) -> Any:
    try:
        response = client.get(path, timeout=_PATIENCE_SECONDS)
    except httpx.TransportError as error:
        raise ClauseLensError(f"The server at {client.base_url} does not answer: {error}.") from None
    if response.status_code != 200 or "json" not in response.headers.get("content-type", ""):
        raise ClauseLensError(refusal_of(response))
    return response.json()


def _show(version: dict[str, Any], health: dict[str, Any]) -> None:
    counts = f"{counted(health['rows'], 'row')}, {health['labelled']:,} with a label"
    alerts = counted(len(health["alerts"]), "alert") if health["alerts"] else "no alert"
    show(f"{version['name']} ({version['id']}): {counts}, {alerts}.", "bold")
    if not version["log"]:
        show("Its logging is off.")
    if not version["reference_rows"]:
        show("It has no training rows to compare new ones with, so it cannot tell of a shift.")
    for alert in health["alerts"]:
        show(alert, "yellow")
    if health["alerts"]:
        lines = [
            [
                shift["feature"],
                f"{shift['psi']:.2f}",
                "" if shift["effect"] is None else f"{shift['effect']:+.3g}",
            ]
            for shift in health["features"][:_FEATURES_LISTED]
        ]
        show_table(["column", "PSI", "effect"], lines)
