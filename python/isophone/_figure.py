"""A picture that a command drew."""

from __future__ import annotations

import base64
import os
from dataclasses import dataclass
from pathlib import Path

from isophone import _native
from isophone._errors import SettingError


@dataclass(frozen=True, repr=False)
class Figure:
    """A picture. It shows itself in a notebook."""

    _drawing: str

    def svg(self) -> str:
        """The figure as an SVG document."""
        return _native.figure_svg(self._drawing)

    def png(self) -> bytes:
        """The figure as a PNG file, at print resolution."""
        return _native.figure_png(self._drawing)

    def pdf(self) -> bytes:
        """The figure as a PDF of one page, with its shapes and letters as vectors."""
        return _native.figure_pdf(self._drawing)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an ``.svg``, ``.pdf`` or ``.png`` file."""
        formats = {".svg": lambda: self.svg().encode(), ".pdf": self.pdf, ".png": self.png}
        contents = formats.get(Path(path).suffix.lower())
        if contents is None:
            raise SettingError(f"{path} must end in .svg, .pdf or .png")
        _native.write_file(path, contents())

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        # As an image, so that its styles and identifiers cannot meet those of other figures on the page.
        encoded = base64.b64encode(self.svg().encode()).decode()
        return f'<img style="max-width: 100%" src="data:image/svg+xml;base64,{encoded}">'

    def __repr__(self) -> str:
        return "<isophone.Figure>"
