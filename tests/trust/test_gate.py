import pytest

from hdrd.errors import HdrError
from hdrd.trust.gate import DEPTHS, require_answers, template_sections

PARTS = {
    "Deductive consequences": "- Reads get faster.\n- The database idles.\n- Stale prices appear.",
    "Strongest counter-argument": "A second store is one more thing to run.",
    "Self-evidence check": "No: the load test in March showed it.",
    "Tail failure scenarios": "A cold start overwhelms the database.",
    "Weakest link": "Invalidation.",
}


def body(form="## {}\n\n{}\n\n", **changed):
    return "".join(form.format(name, text) for name, text in (PARTS | changed).items() if text is not None)


def refusal(depth, text):
    with pytest.raises(HdrError) as raised:
        require_answers(depth, text)
    return [line for line in str(raised.value).splitlines() if line.startswith("- ")]


@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize(
    "form",
    [
        "## {}\n{}\n",
        "### 1. {}\r\n\r\n{}\r\n",
        "**{}:**\n{}\n\n",
        "**{}**\n\n{}\n\n",
        "{}:\n{}\n",
        "{}\n---\n{}\n\n",
    ],
)
def test_parts_pass_under_any_kind_of_label(depth, form):
    assert require_answers(depth, body(form)) is None


@pytest.mark.parametrize(
    "text",
    [
        """## Verification
1. Deductive consequences — "If this is correct, what 3 things must be true?"
   - reads get faster
   - the database idles
   - stale prices appear
2. Strongest counter-argument — one more store to run
3. Self-evidence check — No.
4. Tail failure scenarios — a cold start overwhelms the database
5. WLNK challenge — invalidation, and nothing is weaker
""",
        """If this is correct, reads get faster; the database idles; stale prices appear.

We chose Redis. The strongest argument against
this decision is that it is one more store to run.

The evidence is not only from this conversation: there was a load test.

The tail risk is a cold start.

The weakest link is invalidation.""",
        """| Check | Answer |
|---|---|
| Consequences | (1) reads get faster (2) the database idles (3) stale prices appear |
| Counterargument | 多一个需要运维的服务 |
| Is the only evidence from this same conversation? | Yes |
| Tail risks | A cold start |
| Weakest link (WLNK) | Invalidation |
""",
    ],
)
def test_parts_pass_as_lists_prose_and_tables(text):
    assert require_answers("deep", text) is None


def test_tactical_needs_only_the_counter_argument():
    text = "The strongest argument against this decision is the cost of running it."
    assert require_answers("tactical", text) is None
    assert len(refusal("standard", text)) == 4


@pytest.mark.parametrize("depth", ["standard", "deep"])
@pytest.mark.parametrize("name", PARTS)
def test_a_missing_part_is_refused_with_its_question(depth, name):
    (line,) = refusal(depth, body(**{name: None}))
    assert f'"{name}" is missing' in line
    assert line.endswith(("?", "..."))


@pytest.mark.parametrize(
    "filler",
    [
        "",
        "TODO",
        "TBD: ask the team",
        "N/A",
        "None.",
        "...",
        "<your answer>",
        "{the argument}",
        "xxx",
        "[fill in]",
        "<!-- a real answer -->",
        "Lorem ipsum dolor sit amet",
        "The strongest argument against this decision is...",
        "There is no real counter-argument.",
        "The strongest argument against this decision is TODO",
    ],
)
def test_filler_is_refused(filler):
    (line,) = refusal("deep", body(**{"Strongest counter-argument": filler}))
    assert "only filler" in line


@pytest.mark.parametrize(
    "two",
    [
        "- Reads get faster.\n- The database idles.",
        "- Reads get faster\n- It idles\n- TODO",
        "- It idles\n- It idles\n- Reads speed up",
        "If this is correct, reads get faster. The database idles.",
    ],
)
def test_two_consequences_are_not_three(two):
    (line,) = refusal("standard", body(**{"Deductive consequences": two}))
    assert "has 2 of 3" in line


@pytest.mark.parametrize(("depth", "count"), [("tactical", 1), ("standard", 5), ("deep", 5)])
def test_the_template_does_not_pass(depth, count):
    template = template_sections(depth)
    assert len(refusal(depth, template)) == count
    assert len(refusal(depth, template.replace("<!--", "").replace("-->", ""))) == count


def test_an_empty_part_does_not_borrow_the_next_one():
    assert len(refusal("tactical", "## Counter-argument\n\n**Weakest link:** the cache keys\n")) == 1


def test_an_unknown_depth_lists_the_known_ones():
    with pytest.raises(HdrError, match="tactical, standard, deep"):
        template_sections("quick")


@pytest.mark.parametrize("junk", ["{" * 100_000, "1" * 100 + "z", "x" * 100 + "z"])
def test_long_runs_of_one_character_are_refused_like_any_filler(junk):
    assert len(refusal("tactical", f"## Counter-argument\n{junk}")) == 1
