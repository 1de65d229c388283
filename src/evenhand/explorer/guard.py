"""Who may talk to the explorer: holders of its token, on this machine, from no other site's page."""

import re
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a forwarded one may differ from ours.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_PRIVATE = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"SAMEORIGIN"),
]


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_PRIVATE]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send_privately)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return JSONResponse({"detail": "The Host header is foreign. Reach the explorer at 127.0.0.1."}, 403)
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
            return JSONResponse({"detail": "The Origin header is foreign. Use the explorer's own page."}, 403)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = [request.query_params.get("token", ""), bearer.strip() if scheme.lower() == "bearer" else ""]
        if any(secrets.compare_digest(each.encode(), self.token.encode()) for each in offered):
            return None
        detail = "The token is missing or wrong. Use the address that evenhand explore printed, or a Bearer header."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
