"""Read and write a spec as TOML."""

import dataclasses
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onefold.errors import SpecError, suggest
from onefold.spec.plan import SPEC_VERSION, Spec
from onefold.spec.strict import Strict
from onefold.tables import is_url

SpecLike = Spec | str | Path | Mapping[str, Any]
KINDS: list[Any] = Strict.__subclasses__()
KEYS = [field.name for kind in KINDS for field in dataclasses.fields(kind)]


def read_text(path: Path, kind: str) -> str:
    """The text of a file that steers a run, such as a spec or a model."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SpecError(f"Cannot read the {kind} {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise SpecError(f"The {kind} {path} is not UTF-8 text. Save it as UTF-8.") from None


def load_spec(spec: SpecLike | None) -> Spec:
    """A spec from a TOML file, or from a mapping of the same shape.

    >>> load_spec({"columns": {"notes": "ignore"}}).columns["notes"].ignored
    True
    """
    if spec is None or isinstance(spec, Spec):
        return spec or Spec()
    if isinstance(spec, Mapping):
        return _from_data(spec, "The spec")
    try:
        loaded = _from_data(tomllib.loads(read_text(Path(spec), "spec")), str(spec))
    except tomllib.TOMLDecodeError as error:
        raise SpecError(
            f"{spec} is not valid TOML: {error}. `onefold profile -o` writes one to start from."
        ) from None
    folder = Path(spec).absolute().parent
    return dataclasses.replace(
        loaded, references=_beside(loaded.references, folder), checks=_beside(loaded.checks, folder)
    )


def _beside(entries: tuple[Any, ...], folder: Path) -> tuple[Any, ...]:
    """A file that a spec names is looked for beside the spec."""
    return tuple(
        dataclasses.replace(one, file=str(folder / one.file)) if one.file and not is_url(one.file) else one
        for one in entries
    )


def _spelled_out(data: Any) -> Any:
    """Expand `name = "concept"` in a table of columns."""
    if not isinstance(data, Mapping) or not isinstance(columns := data.get("columns"), Mapping):
        return data
    return {**data, "columns": {k: {"concept": v} if isinstance(v, str) else v for k, v in columns.items()}}


def _from_data(data: Mapping[str, Any], place: str) -> Spec:
    from pydantic import TypeAdapter, ValidationError

    if isinstance(version := data.get("version"), int) and version > SPEC_VERSION:
        raise SpecError(f"{place} has format version {version}, which needs a newer onefold. Upgrade it.")
    whole = dict(_spelled_out(data))
    if isinstance(sources := whole.get("sources"), Mapping):
        whole["sources"] = {name: _spelled_out(source) for name, source in sources.items()}
    try:
        return TypeAdapter(Spec).validate_python(whole)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "unexpected_keyword_argument":
            fix = suggest(str(fault["loc"][-1]), dict.fromkeys(KEYS))
            raise SpecError(f'{place}: unknown key "{key}". {fix}') from None
        raise SpecError(f"{place}, {key}: {fault['msg']}, not {fault['input']!r}.") from None
