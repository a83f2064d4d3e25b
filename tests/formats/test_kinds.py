from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from csiwatch.formats import records as r
from csiwatch.formats.kinds import count_kinds


@given(st.integers(0, 999), st.integers(0, 200), st.integers(1, 3))
def test_kinds_are_counted_in_order_without_the_records_that_join(seed, count, values):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, values, (count, r.COLUMNS))
    rows[:, r.JOINS] = rng.random(count) < 0.3
    expected = Counter()
    for row in rows.tolist():
        expected[*row[: r.START]] += not row[r.JOINS]
    assert [*count_kinds(rows).items()] == sorted(expected.items())
