"""Reports, and the notes in them as warnings."""

import html
import warnings
from copy import deepcopy
from functools import cached_property
from typing import Any

import pandas as pd

from . import _native


class CCAWarning(UserWarning):
    """A remark on a valid result, such as a constant column."""


def warn(notes: list[tuple[str, str]]) -> None:
    for kind, message in notes:
        warnings.warn(f"{kind}: {_native.visible(message)}", CCAWarning, stacklevel=4)


class Rendered:
    """All that a native report gives, as plain values that any later release can unpickle."""

    _PARTS = ("model", "verdict", "notes", "text", "markdown", "json", "html", "figures")

    def __init__(self, native: "_native.Report | Rendered") -> None:
        self._parts = {name: getattr(native, name)() for name in self._PARTS}
        self._tables = native.tables(False)

    def __getattr__(self, name: str) -> Any:
        if name not in self._PARTS:
            raise AttributeError(name)
        return lambda: self._parts[name]

    def tables(self, checks_only: bool) -> dict[str, dict[str, Any]]:
        return deepcopy(self._tables)


class Report:
    """A result for reading. It prints as text, and shows as a page in a notebook."""

    def __init__(self, native: _native.Report | Rendered) -> None:
        self._report = native

    def __getstate__(self) -> dict[str, Any]:
        return {"_report": Rendered(self._report)}

    def __repr__(self) -> str:
        return self._report.text()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles away from the notebook's.
        page = html.escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40rem;border:0"></iframe>'

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, whole, under its name in the JSON report."""
        return {name: pd.DataFrame(table) for name, table in self._report.tables(False).items()}

    @property
    def figures(self) -> dict[str, str]:
        """Each plot as SVG."""
        return dict(self._report.figures())

    @property
    def notes(self) -> list[tuple[str, str]]:
        """Each note's kind and message."""
        return self._report.notes()

    def to_markdown(self) -> str:
        return self._report.markdown()

    def to_json(self) -> str:
        return self._report.json()

    def to_html(self) -> str:
        """One self-contained page."""
        return self._report.html()
