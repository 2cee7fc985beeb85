"""Reports, and the notes in them as warnings."""

import html
import os
import warnings
from functools import cached_property

import pandas as pd

from . import _native


class CCAWarning(UserWarning):
    """A remark on a valid result, such as a constant column."""


def warn(notes: list[tuple[str, str]]) -> None:
    for kind, message in notes:
        warnings.warn(f"{kind}: {message}", CCAWarning, stacklevel=4)


def write_whole(path: str | os.PathLike[str], contents: bytes) -> None:
    """Write a file that appears whole or not at all."""
    place = os.path.realpath(path)
    draft = f"{place}.{os.urandom(4).hex()}.part"
    try:
        with open(draft, "xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, place)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


class Report:
    """A result for reading. It prints as text, and shows as a page in a notebook."""

    def __init__(self, native: _native.Report) -> None:
        self._report = native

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
