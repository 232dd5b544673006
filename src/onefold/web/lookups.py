"""The routes of `onefold serve INDEX`."""

from typing import Annotated, Any

from fastapi import Body, FastAPI, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from onefold.errors import SpecError
from onefold.reference import Index, Match
from onefold.reference.settings import MOST_ANSWERS
from onefold.web.guards import MIB, Access
from onefold.web.server import Row, make_api, token_box

MOST_MATCHES = 200_000
"""Rows times `top`, in one request."""


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid")

    top: int | None = Field(
        None, ge=1, le=MOST_ANSWERS, description="Up to this many matches a row. Usually 1."
    )
    min_similarity: float | None = Field(None, ge=0, le=1, description="Usually 0.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="Usually 0.5.")


class Answer(BaseModel):
    matches: list[Match] = Field(description="Best first; empty when the reference has no such row.")


def lookup_app(index: Index, access: Access | None = None) -> FastAPI:
    """An ASGI app that looks rows up in `index`."""
    access = access or Access()
    app = make_api(
        "onefold lookup",
        "Finds the reference row that a dirty row stands for. `similarity` says how alike the two are, and "
        "`confidence` is the chance that the row is the right one. "
        f"A body may be {access.body_limit / MIB:g} MiB.",
        access,
    )
    example = dict.fromkeys(index.columns, "")
    index.lookup(example)  # loads the kernels before the first request waits for them

    @app.post("/lookup", summary="Look up one row, or a list of rows", dependencies=token_box(access))
    async def lookup(
        rows: Annotated[
            Row | list[Row],
            Body(openapi_examples={"One row": {"value": example}, "A batch": {"value": [example, example]}}),
        ],
        limits: Annotated[Limits, Query()],
    ) -> Answer | list[Answer]:
        """A row is an object with any of the reference's columns. A list gets its answers in order."""
        options: dict[str, Any] = vars(limits)
        if isinstance(rows, dict):
            # One row is quicker than the change of thread, unless the whole table is scanned for it.
            if index.edition.settings.search == "keys":
                return Answer(matches=index.lookup(rows, **options))
            return Answer(matches=await run_in_threadpool(index.lookup, rows, **options))
        if len(rows) * (limits.top or index.edition.settings.top) > MOST_MATCHES:
            raise SpecError(f"Rows times `top` is over {MOST_MATCHES:,}. Send fewer rows at a time.")
        return [Answer(matches=found) for found in await run_in_threadpool(index.lookup, [*rows], **options)]

    return app
