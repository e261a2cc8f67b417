"""A database's URL, which keeps its password to itself."""

import re
from pathlib import Path
from urllib.parse import quote, unquote

from clauselens.errors import DatabaseError

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9]+)(?:\+\w+)?://(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
# People do not escape a password's / and @. It ends at the @ that a host follows; a port is no password.
_LOGIN = re.compile(r"(?P<user>[^:/?]*):(?!\d+/.*\?)(?P<password>.*?)@(?P<place>[^@?]*(?:\?.*)?)", re.DOTALL)


class DatabaseUrl:
    """As SQLAlchemy spells it. A driver named after a plus sign is ignored."""

    def __init__(self, text: str) -> None:
        found = _URL.fullmatch(text.strip()) if isinstance(text, str) else None
        if found is None:
            raise DatabaseError(
                "Expected a database's URL, such as sqlite:///loans.db, duckdb:///loans.duckdb "
                "or postgresql://user@host/loans."
            )
        self.scheme, self._rest = found["scheme"].lower(), found["rest"]
        self._passwords = re.findall(r"[?&]\w*password=([^&]+)", self._rest)
        if not self._rest.startswith("/") and (login := _LOGIN.fullmatch(self._rest)):
            user, password = (quote(unquote(login[part]), safe="") for part in ("user", "password"))
            self._rest = f"{user}:{password}@{login['place']}"
            self._passwords += [login["password"], password]

    @property
    def path(self) -> Path:
        """After three slashes, so an absolute one makes four."""
        if not self._rest.startswith("/") or self._rest == "/":
            raise DatabaseError(f"Expected a file after three slashes, as in {self.scheme}:///loans.db.")
        return Path(unquote(self._rest[1:])).expanduser()

    def revealed(self, scheme: str) -> str:
        """For a driver alone."""
        return f"{scheme}://{self._rest}"

    def without_password(self, message: str) -> str:
        spellings = {*self._passwords, *map(unquote, self._passwords)} - {""}
        for password in sorted(spellings, key=len, reverse=True):
            message = re.sub(rf"(?<![a-zA-Z]){re.escape(password)}(?![a-zA-Z])", "***", message)
        return message
