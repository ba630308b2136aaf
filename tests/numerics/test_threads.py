import threading
import time
from contextvars import copy_context

import numpy as np
import pytest

from qvalidate.numerics.threads import THREADS, spread


def on(threads, function, items):
    context = copy_context()
    context.run(THREADS.set, lambda: threads)
    return context.run(lambda: list(spread(function, items)))


def slowly(item):
    time.sleep(0.005)
    return item, threading.get_ident(), np.geterr()["over"], THREADS.get()()


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_their_order_and_the_error_state(threads):
    with np.errstate(over="ignore"):
        items, idents, states, inner = zip(*on(threads, slowly, range(12)), strict=True)
    assert items == tuple(range(12))
    assert len(set(idents[1:])) == threads
    assert set(states) == {"ignore"}
    assert set(inner[1:]) == {1}


def test_an_error_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        on(3, lambda item: slowly(1 / (item - 7)), range(12))
