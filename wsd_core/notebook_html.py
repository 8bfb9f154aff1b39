"""HTML fragments for `_repr_html_`. Text is escaped, and each cell or paragraph has its own writing direction."""

from collections.abc import Iterable, Sequence
from html import escape

from wsd_core.escaping import replace_control_characters

# Jupyter right-aligns cells, and typesets text between two dollar signs unless an ancestor has these classes.
_CELL_STYLE = "text-align: start; padding: 0.2em 0.6em"
_CONTAINER_CLASSES = "glossflow tex2jax_ignore mathjax_ignore"


def join_fragments(*fragments: str) -> str:
    return f'<div class="{_CONTAINER_CLASSES}">{"".join(fragments)}</div>'


def render_paragraph(text: str) -> str:
    """Return `text` as a paragraph, or nothing if it is empty."""
    return f"<p>{_escape_text(text)}</p>" if text else ""


def render_context(context: str, start: int | None, end: int | None) -> str:
    """Return `context` as a paragraph, with the target from `start` to `end` highlighted if there is one."""
    html = _escape_text(context)
    if start is not None and end is not None:
        before, target, after = map(_escape_text, (context[:start], context[start:end], context[end:]))
        html = f"{before}<mark>{target}</mark>{after}"
    return f'<p dir="auto" style="text-align: start; width: fit-content">{html}</p>'


def render_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, under `title` unless that is empty."""
    heading = f"<p><b>{_escape_text(title)}</b></p>" if title else ""
    body = "".join(_render_row("td", row) for row in rows)
    return (
        f'{heading}<table style="margin: 0.5em 0">'
        f"<thead>{_render_row('th', header)}</thead><tbody>{body}</tbody></table>"
    )


def _render_row(tag: str, cells: Sequence[str]) -> str:
    html = "".join(f'<{tag} dir="auto" style="{_CELL_STYLE}">{_escape_text(cell)}</{tag}>' for cell in cells)
    return f"<tr>{html}</tr>"


def _escape_text(text: str) -> str:
    return escape(replace_control_characters(text))
