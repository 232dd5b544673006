"""What a run has learned, as small plain data that applies to other rows."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onefold.cleaning import Records
from onefold.comparison import Parents
from onefold.decision.lesson import Lesson
from onefold.decision.likeness import Likeness
from onefold.decision.priors import CONTEXTS
from onefold.decision.weights import Weights
from onefold.errors import SpecError
from onefold.measures import LEVEL_COUNT
from onefold.spec import Spec, load_spec, read_text, to_data
from onefold.tables import check_not_a_table, whole_file

MODEL_VERSION = 2
"""Version 2 adds the lesson. A model without one is saved as version 1."""


@dataclass(frozen=True, eq=False)
class Model:
    """The plan and the weights. It holds no value from any row."""

    spec: Spec
    measures: dict[str, str]
    """Each field's measure, in the order of the weights."""
    parents: Parents
    weights: Weights
    likeness: Likeness | None
    lesson: Lesson | None = None

    def fitting(self, records: Records) -> "Model":
        """The same model for the fields of `records`, all of which it must know."""
        order = [list(self.measures).index(field.name) for field in records.fields]
        measures = {field.name: field.measure.name for field in records.fields}
        for name, measure in measures.items():
            if measure != self.measures[name]:
                raise SpecError(
                    f'The model compares "{name}" by {self.measures[name]}, not by {measure}. '
                    "Leave out the model to learn new weights."
                )
        parents = {name: {p: s for p, s in self.parents[name].items() if p in measures} for name in measures}
        weights = Weights(self.weights.shares, self.weights.tables[:, order], self.weights.usual[order])
        return Model(self.spec, measures, parents, weights, self.likeness, self.lesson)

    def to_json(self) -> str:
        fields = {
            name: {
                "measure": measure,
                "follows": self.parents[name],
                "usual": self.weights.usual[f].tolist(),
                "tables": self.weights.tables[:, f].tolist(),
            }
            for f, (name, measure) in enumerate(self.measures.items())
        }
        return json.dumps(
            {
                "format": "onefold model",
                "version": MODEL_VERSION if self.lesson else 1,
                "spec": to_data(self.spec),
                "shares": self.weights.shares.tolist(),
                "likeness": self.likeness and asdict(self.likeness),
                "fields": fields,
            }
            | ({"lesson": self.lesson.to_data()} if self.lesson else {})
        )

    @staticmethod
    def from_json(text: str, place: str = "The model") -> "Model":
        try:
            data = json.loads(text)
            if data["version"] > MODEL_VERSION:
                raise SpecError(
                    f"{place} has format version {data['version']}, which needs a newer onefold. Upgrade it."
                )
            return _from_data(data)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SpecError(
                f"{place} is not a onefold model, or is damaged. `--save-model` writes one."
            ) from None

    def save(self, path: str | Path) -> None:
        check_not_a_table(path, "model")
        with whole_file(Path(path)) as draft:
            draft.write_text(self.to_json(), encoding="utf-8")

    @staticmethod
    def open(path: str | Path) -> "Model":
        return Model.from_json(read_text(Path(path), "model"), str(path))


def _from_data(data: dict[str, Any]) -> Model:
    fields = data["fields"]
    tables = np.array([field["tables"] for field in fields.values()], np.float64)
    weights = Weights(
        np.array(data["shares"], np.float64).reshape(3),
        tables.reshape(len(fields), 3, CONTEXTS, LEVEL_COUNT).transpose(1, 0, 2, 3),
        np.array([field["usual"] for field in fields.values()], np.float64).reshape(len(fields), LEVEL_COUNT),
    )
    return Model(
        load_spec(data["spec"]),
        {name: field["measure"] for name, field in fields.items()},
        {name: dict(field["follows"]) for name, field in fields.items()},
        weights,
        data["likeness"] and Likeness(**data["likeness"]),
        Lesson.from_data(data["lesson"]) if "lesson" in data else None,
    )
