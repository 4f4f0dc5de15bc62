"""A result in a notebook. All text is escaped, and each figure is an image, which runs nothing."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape


def page(
    headline: str,
    paragraphs: Iterable[str],
    figures: Mapping[str, str],
    rows: Sequence[Mapping[str, object]],
) -> str:
    parts = [f"<h3>{escape(headline)}</h3>", *(f"<p>{escape(it)}</p>" for it in paragraphs)]
    for name, svg in figures.items():
        address = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
        parts.append(f'<img alt="{escape(name)}" src="{address}" style="display: inline-block">')
    if rows:
        lines = [_line("th", rows[0]), *(_line("td", row.values()) for row in rows)]
        parts.append(f"<table>{''.join(lines)}</table>")
    return f"<div>{''.join(parts)}</div>"


def _line(tag: str, cells: Iterable[object]) -> str:
    texts = ("" if cell is None else escape(str(cell)) for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"
