"""Puts a summary, the style and the scripts together as one HTML file."""

import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from semvec_fast._core.files import PathLike, write_bytes


class Report:
    """A page that needs no other file and no network. `html` is its text."""

    def __init__(self, title: str, summary: dict[str, Any]) -> None:
        data = json.dumps(summary, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        page = Template(_part("page.html")).substitute(
            title=escape(title),
            style=_part("page.css"),
            script=_part("charts.js") + _part("page.js"),
            data=data.replace("<", "\\u003c"),  # so that no text can end the script element
        )
        self.html = page.encode(errors="backslashreplace").decode()  # lone surrogates

    def save(self, path: PathLike) -> None:
        """Write the page."""
        with write_bytes(path) as file:
            file.write(self.html.encode())

    def _repr_html_(self) -> str:
        return (
            f'<div><iframe title="Report" sandbox="allow-scripts" srcdoc="{escape(self.html)}"'
            ' style="width:100%;height:720px;border:1px solid #8884"></iframe></div>'
        )


def _part(name: str) -> str:
    return files("semvec_fast._report").joinpath(name).read_text("utf-8")
