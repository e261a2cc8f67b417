"""Who may come in. These wrap the whole application, so they also cover whatever the dashboard adds."""

import ipaddress
import secrets
import socket
from urllib.parse import SplitResult, parse_qsl, quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clauselens_server.settings import Settings, is_loopback

HEALTH = "/api/health"
COOKIE_SECONDS = 30 * 24 * 3600


class Guards:
    """Checks the Host, then the Origin, then the token."""

    def __init__(self, app: ASGIApp, settings: Settings, token: str | None) -> None:
        self._app = app
        self._settings = settings
        self._token = token
        self._allowed = [_address(name) for name in settings.allowed_hosts]
        self._names = {address.hostname for address in self._allowed}
        if not is_loopback(settings.host):
            self._names |= {settings.host.lower(), socket.gethostname().lower()}
        # Browsers share cookies among the ports of a host, so two servers need two names.
        self._cookie = f"clauselens-{settings.port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        self._put_under_prefix(scope)
        linked = _take_token_from_query(scope)
        request = HTTPConnection(scope)
        answer = self._refuse_stranger(request) or self._ask_for_token(request, linked)
        if answer is None:
            await self._app(scope, receive, self._with_headers(send))
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, self._with_headers(send))

    def _put_under_prefix(self, scope: Scope) -> None:
        """A proxy may pass the prefix on or strip it. ASGI wants it in the path."""
        if prefix := self._settings.root_path:
            scope["root_path"] = prefix
            if scope["path"] == prefix:
                scope["path"] += "/"
            elif not scope["path"].startswith(prefix + "/"):
                scope["path"] = prefix + scope["path"]

    def _refuse_stranger(self, request: HTTPConnection) -> Response | None:
        host = _address(request.headers.get("host", ""))
        if not self._knows(host.hostname or ""):
            detail = f"The host name {host.hostname!r} is not allowed. Start the server with --allowed-host."
            return JSONResponse({"detail": detail}, 400)
        if self._is_from_another_site(request, host):
            return JSONResponse({"detail": "A page from another origin may not use this server."}, 403)
        return None

    def _knows(self, name: str) -> bool:
        """A stranger's name that resolves to this machine would make the stranger's page same-origin."""
        return is_loopback(name) or name in self._names or (self._settings.needs_token and _is_ip(name))

    def _is_from_another_site(self, request: HTTPConnection, host: SplitResult) -> bool:
        if "origin" not in request.headers:
            # Scripts and images send no Origin. Following a link here is harmless.
            foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            return foreign and request.headers.get("sec-fetch-mode") != "navigate"
        origin = _address(request.headers["origin"].partition("://")[2])
        if origin.hostname is None:
            return True
        if origin.netloc == host.netloc:
            return False
        if origin.hostname == host.hostname and host.port is not None:
            return True
        # A proxy has replaced the Host, or dropped its port.
        return not any(origin.hostname == a.hostname and a.port in (None, origin.port) for a in self._allowed)

    def _ask_for_token(self, request: HTTPConnection, linked: str | None) -> Response | None:
        route = request.scope["path"].removeprefix(self._settings.root_path)
        if self._token is None or route == HEALTH:
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = (linked, request.cookies.get(self._cookie), bearer if scheme.lower() == "bearer" else None)
        if not any(
            secrets.compare_digest(token.encode(), self._token.encode()) for token in offered if token
        ):
            detail = (
                "This server needs its token. Open the link that it printed when it started, "
                "or send the header 'Authorization: Bearer TOKEN'."
            )
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        is_page = request.scope.get("method") == "GET" and not route.startswith("/api/")
        return self._sign_in(request, self._token) if linked and is_page else None

    def _sign_in(self, request: HTTPConnection, token: str) -> Response:
        """Swap the link's token for a cookie, which gets it out of the address bar."""
        path = "/" + quote(request.scope["path"]).lstrip("/")
        query = request.scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        scope = self._settings.root_path or "/"
        response.set_cookie(self._cookie, token, COOKIE_SECONDS, path=scope, secure=secure, httponly=True)
        return response

    def _with_headers(self, send: Send) -> Send:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                if not self._settings.embeddable:
                    headers["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        return send_with_headers


def _take_token_from_query(scope: Scope) -> str | None:
    """The access log is written from this very scope, so the token never reaches it."""
    pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    token = dict(pairs).get("token")
    if token is not None:
        scope["query_string"] = urlencode([pair for pair in pairs if pair[0] != "token"]).encode()
    return token


def _address(text: str) -> SplitResult:
    """Parse `name[:port]`. What is malformed has no host name."""
    try:
        address = urlsplit("//" + text.lower())
        _ = address.port
    except ValueError:
        return urlsplit("")
    return address if address.username is None else urlsplit("")


def _is_ip(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
