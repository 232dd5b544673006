"""`onefold serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from onefold.cli.terminal import say

Port = Annotated[int, Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")]


def serve(
    index: Annotated[Path, Argument(help="A file that `onefold index` saved.")],
    port: Port = 8000,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(envvar="ONEFOLD_TOKEN", help="A secret that requests must send as `Authorization: Bearer`."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A host name by which clients reach this server.")
    ] = None,
    max_body: Annotated[int, Option(metavar="MIB", min=1, help="Refuse larger requests.")] = 8,
) -> None:
    """Look rows up over HTTP."""
    from onefold.web import require_extra

    require_extra("onefold serve")
    from onefold.reference import Index
    from onefold.web.guards import MIB, Access
    from onefold.web.lookups import lookup_app
    from onefold.web.server import run

    access = Access(host, token, tuple(allow_host or ()), max_body * MIB)
    opened = Index.open(index, verify=True)
    run(
        lookup_app(opened, access),
        access,
        port,
        lambda url: say([f"Serving {len(opened):,} rows at {url}, with docs at {url}/docs. Ctrl-C stops."]),
    )
