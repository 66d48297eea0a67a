"""Measure one instance under one objective, through the public API."""

from dataclasses import dataclass
from typing import Any

from freewidth import api
from freewidth.analysis.findings import Observation, observe
from freewidth.objectives.table import ObjectiveName
from freewidth.records import CurveRecord
from freewidth.study.crosscheck import Tally, crosscheck
from freewidth.study.instances import Instance

OBJECTIVES: tuple[ObjectiveName, ...] = ("maxmin", "maxsum")
# A case takes milliseconds. This leaves room for a slow machine to compile the kernels during the first.
SECONDS_PER_CASE = 600.0


@dataclass(frozen=True)
class Case:
    instance: Instance
    objective: ObjectiveName
    floors: CurveRecord
    caps: CurveRecord | None
    tally: Tally

    @property
    def name(self) -> str:
        return f"{self.instance.study} {self.instance.name} {self.objective}"

    @property
    def observation(self) -> Observation | None:
        return observe(self.floors, self.instance.corpus)

    def to_dict(self) -> dict[str, Any]:
        """Values and verdicts only: which of several optimal selections was found is no part of a finding."""
        instance, curve = self.instance, self.floors
        return {
            "study": instance.study,
            "name": instance.name,
            "family": instance.family,
            "setting": instance.setting,
            "corpus": instance.corpus,
            "objective": self.objective,
            "n": len(instance.points),
            "k": instance.k,
            "proven": curve.proven,
            "values": [level.value for level in curve.levels],
            "free_seats": curve.free_seats,
            "free_through": curve.free_through,
            "free_width": curve.free_width,
            "greedy": curve.greedy.value if curve.greedy else None,
            "caps": [
                {"cap": level.cap, "status": level.status, "value": level.value}
                for level in (self.caps.levels if self.caps else ())
            ],
            "diagnostics": curve.diagnostics,
        }


def measure_instance(
    instance: Instance, objective: ObjectiveName, time_limit: float = SECONDS_PER_CASE, **options: Any
) -> CurveRecord:
    return api.measure(
        instance.points,
        instance.k,
        group=instance.groups,
        objective=objective,
        metric="sqeuclidean",
        scale="none",
        workers=1,
        time_limit=time_limit,
        **options,
    )


def run_case(instance: Instance, objective: ObjectiveName, full: bool) -> Case:
    floors = measure_instance(instance, objective, diagnostics=True)
    caps = measure_instance(instance, objective, vary="caps", caps=instance.caps) if instance.caps else None
    with_program = full and instance.study in ("synthetic", "wine_quality")
    curves = [floors] if caps is None else [floors, caps]
    return Case(instance, objective, floors, caps, crosscheck(instance, objective, curves, with_program))
