import json

from hypothesis import given
from hypothesis import strategies as st

from hdrd.harnesses.settings.json_edit import edit_json

KEYS = st.sampled_from(["a", "b", "é", '"', "{,"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, min_size=1)


@given(DOCUMENTS, DOCUMENTS, st.sampled_from([None, 2, "\t"]))
def test_the_result_is_the_changed_document(before, after, indent):
    edited = edit_json(json.dumps(before, indent=indent).encode(), lambda _: after)
    assert json.loads(edited) == after


def test_unchanged_values_keep_their_spelling():
    before = b'{\n\t"a": [1.50, "\\u00e9"],\n\t"b": [\n\t\t{"x":1}\n\t]\n}'
    edited = edit_json(before, lambda document: document | {"b": [*document["b"], 2]})
    assert edited == before.replace(b'{"x":1}', b'{"x":1},\n\t\t2')
