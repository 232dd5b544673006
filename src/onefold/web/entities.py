"""The routes of `onefold serve STORE`."""

from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from onefold.store import Change, Entity, Placement, Store
from onefold.store.database import StoreBusyError
from onefold.web.guards import MIB, Access
from onefold.web.server import Row, make_api, token_box


class Added(BaseModel):
    change: Change
    rows: list[Placement] = Field(description="Each row's entity, in order.")


def store_app(store: Store, access: Access | None = None) -> FastAPI:
    """An ASGI app that matches rows against `store`, adds rows to it, and shows its entities."""
    access = access or Access()
    app = make_api(
        "onefold store",
        f"Entities that live on as rows arrive. A body may be {access.body_limit / MIB:g} MiB.",
        access,
    )
    example, guarded = dict.fromkeys(store.columns, ""), token_box(access)
    if example:
        store.match(example)  # loads the kernels before the first request waits for them
    body = Body(openapi_examples={"One row": {"value": example}, "A batch": {"value": [example, example]}})

    @app.exception_handler(StoreBusyError)
    async def busy(_: Request, __: StoreBusyError) -> JSONResponse:
        detail = "Another program is writing to the store. Nothing was changed. Try again."
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "5"})

    @app.post("/match", summary="Which entity is this row?", dependencies=guarded)
    def match(rows: Annotated[Row | list[Row], body]) -> Placement | list[Placement]:
        """Nothing is stored. `entity_id` is null for a row that matches nothing."""
        return store.match(rows) if isinstance(rows, dict) else store.match([*rows]) if rows else []

    @app.post("/rows", summary="Add or update rows", dependencies=guarded)
    def add(
        rows: Annotated[Row | list[Row], body],
        source: Annotated[str, Query(min_length=1, description="The source that the rows are of.")] = "http",
        id: Annotated[
            str | None, Query(description="The column of their keys, if the source is new.")
        ] = None,
    ) -> Added:
        """All the rows are stored, or none. One whose source and key the store has takes its place."""
        batch = [rows] if isinstance(rows, dict) else rows
        return Added(change=store.add(batch, source=source, id=id), rows=store.find(batch, source=source))

    @app.get("/entities/{entity_id}", summary="An entity's golden record and members", dependencies=guarded)
    def entity(entity_id: int) -> Entity:
        """An id that was merged into another gives that one."""
        if found := store.entity(entity_id):
            return found
        raise HTTPException(404, f"Entity {entity_id} has no rows, or never existed.")

    return app
