"""The limit on the size of a request's body."""

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clauselens_server.settings import Settings, in_words

IS_UPLOAD = "clauselens.upload"
"""A route that streams its body to disk sets this in the request's state, for the larger limit."""


class BodyLimit:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        shared = scope.setdefault("state", {})
        length = Headers(scope=scope).get("content-length", "")
        declared = int(length) if length.isdecimal() else 0
        received, refused = 0, False

        async def receive_within_limit() -> Message:
            nonlocal received, refused
            setting = "max_upload_bytes" if shared.get(IS_UPLOAD) else "max_body_bytes"
            limit = getattr(self._settings, setting)
            if max(declared, received) <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            if not refused:
                refused = True
                detail = f"The request is over the limit of {in_words(limit)} (CLAUSELENS_{setting.upper()})."
                await JSONResponse({"detail": detail}, 413)(scope, receive, send)
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Message) -> None:
            if not refused:
                await send(message)

        try:
            await self._app(scope, receive_within_limit, send_unless_refused)
        except ClientDisconnect:
            return None  # nobody is left to answer, or the answer has been given above
