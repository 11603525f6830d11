"""A guarded web server on a thread of its own, for pages that work without the internet."""

import contextlib
import secrets
import signal
import socket
import threading
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Self, TypeVar

import uvicorn
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from wrackline.errors import FormatError, UnsuitableInputError, WracklineError, first_problem
from wrackline.web.guard import Guard, is_loopback

SHARED_FILES = Path(__file__).with_name("static")
LEAFLET_FILES = Path(str(distribution("nicegui").locate_file("nicegui/elements/leaflet/dist")))
SHUTDOWN_S = 3  # for requests in progress

Body = TypeVar("Body", bound=BaseModel)


class Server:
    """Serves `routes`, and the folder `pages` at the root. Port 0 takes any free one."""

    def __init__(
        self,
        routes: Sequence[BaseRoute],
        pages: Path,
        host: str = "127.0.0.1",
        port: int = 0,
        image_origins: Sequence[str] = (),
    ) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise UnsuitableInputError(
                f"Cannot listen on {host} port {port} ({cause}); try another --host or --port."
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, self.port = self._socket.getsockname()[:2]
        self.token = None if is_loopback(address) else secrets.token_urlsafe(16)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self.port}/" + (f"?token={self.token}" if self.token else "")

        files = [
            Mount("/shared", StaticFiles(directory=SHARED_FILES)),
            Mount("/leaflet", StaticFiles(directory=LEAFLET_FILES)),
            Mount("/", StaticFiles(directory=pages, html=True)),
        ]
        app = Starlette(routes=[*routes, *files], exception_handlers={WracklineError: _explain, OSError: _explain})
        config = uvicorn.Config(
            Guard(app, self.token, image_origins),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=SHUTDOWN_S,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._socket],), name="web", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()
        self._socket.close()

    def wait(self) -> None:
        """Block the main thread until Ctrl-C or a request to terminate."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                threading.Event().wait(0.5)


def json_response(value: object, media_type: str = "application/json") -> Response:
    return Response(to_json(value, inf_nan_mode="null"), media_type=media_type)


async def read_json(request: Request, model: type[Body]) -> Body:
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        raise FormatError(f"The request is not usable ({first_problem(error)}).") from error


def _explain(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
