"""Escaped text renders literally in Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wsd_core.escaping import escape_markdown
from wsd_core.models.backbone import Backbone
from wsd_core.models.card import render_model_card
from wsd_core.settings import TrainSettings

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
FRAGMENTS = st.sampled_from([*"\\|`*_~#<>[]()!&;:-+=.1@aب ", "&amp;", "http://", "www.", "<b>", "\n", "    "])


@given(st.lists(FRAGMENTS).map("".join).filter(str.strip), st.sampled_from(["{}", "- {}", "| a |\n| - |\n| {} |"]))
def test_escaped_text_renders_as_itself(text, layout):
    tokens = MARKDOWN.parse(layout.format(escape_markdown(text)))
    assert [token.type for token in tokens] == [token.type for token in MARKDOWN.parse(layout.format("x"))]
    children = [token for token in tokens if token.type == "inline"][-1].children
    assert {child.type for child in children} <= {"text", "code_inline"}
    assert "".join(child.content for child in children) == text.replace("\n", " ").strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CC-BY-SA 4.0 (Princeton)", "CC-BY-SA 4.0 (Princeton)"),
        ("12.5", "12.5"),
        ("see https://example.org/a_b (or me@example.org)", "see `https://example.org/a_b` (or `me@example.org`)"),
    ],
)
def test_ordinary_text_stays_readable(text, expected):
    assert escape_markdown(text) == expected


def test_the_model_card_escapes_credits():
    credit = "<img src=x> [x](http://example.invalid)\n# Heading \x1b[31m"
    card = render_model_card(Backbone("org/model", "abc"), TrainSettings(), "bi-encoder", 1, "en", [credit])
    assert "- &lt;img src=x&gt; \\[x\\]\\(`http://example.invalid`) \\# Heading  \\[31m\n" in card
