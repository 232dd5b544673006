"""Make a guarded app and run it, whatever its routes are."""

import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.params import Depends as Dependency
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from onefold.errors import OnefoldError, SpecError
from onefold.web.guards import Access, Guard

DOCS = ("/docs", "/docs/", "/openapi.json")
Row = dict[str, str | int | float | bool | None]


def make_app(title: str, description: str, access: Access, *, public: Collection[str] = ()) -> FastAPI:
    """An app behind the guards, with docs that need no internet. A user's error becomes status 422."""
    app = FastAPIOffline(
        title=title,
        description=description,
        version=version("onefold"),
        redoc_url=None,
        static_url="/docs/files",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    app.add_middleware(Guard, access=access, public=(*DOCS, *public))

    @app.exception_handler(OnefoldError)
    async def explain(_: Request, error: OnefoldError) -> JSONResponse:
        return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, 422)

    @app.exception_handler(RequestValidationError)
    async def explain_first(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        return await explain(request, SpecError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."))

    return app


def make_api(title: str, description: str, access: Access) -> FastAPI:
    """An app for programs: its home page is its docs, and anyone may ask if it is up."""
    app = make_app(title, description, access, public=("/", "/health"))

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/health", summary="Whether the server is up")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def token_box(access: Access) -> list[Dependency]:
    """For a route's `dependencies`: lets the docs page ask for the token. The guard checks it."""
    return [Depends(HTTPBearer(auto_error=False))] if access.token else []


def run(app: FastAPI, access: Access, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. `on_ready` gets the address as soon as connections are taken."""
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, port), family=family, backlog=2048)
    except OSError as error:
        raise OnefoldError(
            f"Cannot listen on {access.host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # Without this, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # An access log would hold the user's values.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", server_header=False)
    with listener, suppress(KeyboardInterrupt):
        name = f"[{access.host}]" if family == socket.AF_INET6 else access.host
        on_ready(f"http://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
