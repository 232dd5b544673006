"""Doors that open on HTTP. All share `server` and `guards`; each other module is a set of routes."""

from importlib.util import find_spec

from onefold.errors import OnefoldError


def require_extra(feature: str) -> None:
    """Call this before importing any module of this package."""
    if not all(map(find_spec, ("fastapi", "fastapi_offline", "uvicorn"))):
        raise OnefoldError(f'`{feature}` needs the extra "web". Install it with: pip install "onefold[web]"')
