"""Keeps strangers on the network, and other websites in the user's browser, away from a local page."""

import ipaddress
import secrets
from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 16 * 2**20  # a label image of a long flight is a few MB
TOKEN_LIFETIME_S = 7 * 86400  # the cookie outlives a tablet's browser, and the token dies with the server


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """ASGI middleware. With a `token`, every request needs it; without, every request must name this machine."""

    def __init__(self, app: ASGIApp, token: str | None, image_origins: Sequence[str] = ()) -> None:
        self._app = app
        self._token = token
        images = " ".join(["'self' data: blob:", *image_origins])
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'self'; img-src {images}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
            ),
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-cache",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        responder = self._stop_stranger(request) or _stop_other_site(request) or _stop_large_body(request) or self._app
        await responder(scope, receive, send_with_headers)

    def _stop_stranger(self, request: Request) -> Response | None:
        if self._token is None:
            # A website can point its own name at 127.0.0.1, and the browser then takes us for that site.
            if is_loopback(request.url.hostname or ""):
                return None
            return PlainTextResponse("Open this page as localhost or 127.0.0.1.", 403)
        cookie = f"wrackline-{request.url.port}"
        in_address = self._is_token(request.query_params.get("token", ""))
        if in_address and request.url.path == "/":
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self._token, TOKEN_LIFETIME_S, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if in_address or self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            return None
        return PlainTextResponse("Open the whole address that wrackline printed, with its token.", 401)

    def _is_token(self, text: str) -> bool:
        return self._token is not None and secrets.compare_digest(text.encode(), self._token.encode())


def _stop_other_site(request: Request) -> Response | None:
    headers = request.headers
    own_origin = f"http://{headers.get('host')}"
    follows_a_link = request.method == "GET" and request.url.path == "/"
    foreign = headers.get("origin", own_origin) != own_origin
    foreign |= headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    return PlainTextResponse("Other websites may not use this page.", 403) if foreign and not follows_a_link else None


def _stop_large_body(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request must state its length.", 411)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return PlainTextResponse(f"A request may hold at most {MAX_BODY_BYTES // 2**20} MB.", 413)
    return None
