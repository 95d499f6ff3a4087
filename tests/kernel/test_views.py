import json

from hypothesis import given
from hypothesis import strategies as st

from ledger.kernel.views import json_view, row

SCALARS = st.none() | st.booleans() | st.integers() | st.text() | st.floats(-1e300, 1e300)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(st.dictionaries(st.text(), st.dictionaries(st.text(), VALUES, max_size=3), max_size=3))
def test_a_view_is_spelled_as_the_standard_library_would(rows):
    text = json_view("rows", (row(*item) for item in rows.items()), "--help").decode()
    assert json.loads(text)["rows"] == rows
    assert text == json.dumps(json.loads(text), indent=2, ensure_ascii=False) + "\n"
