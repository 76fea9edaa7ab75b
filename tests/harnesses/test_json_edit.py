import json

from hypothesis import given
from hypothesis import strategies as st

from hdrd.harnesses.settings.json_edit import edit_json
from hdrd.harnesses.settings.reader import parse_json

KEYS = st.sampled_from(["a", "b", "é", '"', "{,", "//", "/*"])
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


@given(DOCUMENTS, DOCUMENTS)
def test_comments_between_a_document_s_members_survive_any_change(before, after):
    members = [
        f'// "{n}", {{\r\n{json.dumps(k)}: /* {n}] */ {json.dumps(v)}'
        for n, (k, v) in enumerate(before.items())
    ]
    text = "/* head { */ {" + ",".join(members) + "// end\n} // tail }"
    edited = edit_json(text.encode(), lambda _: after, comments=True)
    assert parse_json(edited, comments=True) == after
    inner = [comment for n in range(len(before)) for comment in (f'// "{n}", {{', f"/* {n}] */")]
    assert [
        each for each in ("/* head { */", "// end", "// tail }", *inner) if each.encode() not in edited
    ] == []
