"""Drawing a random case from an operator's traits."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from random import Random

from qvalidate.records.case import Origin
from qvalidate.records.errors import InputError, InvalidCase
from qvalidate.records.operator import Operator
from qvalidate.suite.traits.draw import Drawn, draw_case
from qvalidate.suite.traits.experience import Chooser, Lessons
from qvalidate.targets.contracts import known_contract

_ATTEMPTS = 500
# A case of n times this work is kept one time in n, or large ones would take all the time.
_USUAL_WORK = 8_000


def random_case(
    kind: type[Operator],
    name: str,
    seed: str,
    lessons: Lessons,
    target: Collection[str] = (),
) -> Drawn:
    """Whatever the operator refuses is drawn again. `target` holds the names of the target."""
    random, origin = Random(seed), Origin(Path("case"), 1, "case", name)
    for _ in range(_ATTEMPTS):
        with suppress(InvalidCase):
            drawn = draw_case(kind, Chooser(random, lessons), random, origin)
            if drawn.spec.work * random.random() > _USUAL_WORK:
                continue
            known = known_contract(target, drawn.spec)
            return drawn._replace(
                fields={"name": name, "op": kind.name, **drawn.fields, **known.terms},
                spec=drawn.spec._replace(contract=known.over(drawn.spec.contract)),
            )
    raise InputError(f"cannot draw a valid case of {kind.name}")
