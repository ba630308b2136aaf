"""Drawing a random case from an operator's traits, and running it."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from random import Random
from zlib import crc32

from qvalidate.records.case import Origin
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError, InvalidCase
from qvalidate.records.operator import Operator
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.session import Session
from qvalidate.suite.traits.draw import Drawn, draw_case
from qvalidate.suite.traits.experience import Chooser, Lessons
from qvalidate.targets.contracts import known_contract

_ATTEMPTS = 500
# A case of n times this work is kept one time in n, or large ones would take all the time.
_USUAL_WORK = 8_000
# One case in this many is run on other data first, which shows state that goes stale, and then at
# other addresses.
_REPEAT_PERIOD = 8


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


def run_drawn(session: Session, job: Job, diagnosed: bool = False) -> Entry:
    """It is diagnosed anyway if its cause decides whether the failure is a known one."""
    is_repeated = crc32(job.spec.id.encode()) % _REPEAT_PERIOD == 0
    by_cause = (known.when for known in session.setup.known if known.cause)
    diagnosed = diagnosed or any(job.spec.matches(when, session.names) for when in by_cause)
    if is_repeated and not session.lends_memory:  # or else its rehearsal does this
        run_job(session, job._replace(seed=job.seed - 1), diagnosed=False)
    with session.repeats.decided(is_repeated):
        return run_job(session, job, diagnosed)[0]
