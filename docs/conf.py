"""Settings for Sphinx, which builds this folder as a site: make docs"""

import re

from sphinx.application import Sphinx
from sphinx.util.inspect import TypeAliasForwardRef

import dataworth

project = "dataworth"
release = dataworth.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = ["templates"]
exclude_patterns = ["templates"]
myst_heading_anchors = 4
default_role = "code"
smartquotes_action = "q"  # The default would turn the two hyphens of a flag into a dash.

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_type_aliases = {name: name for name in ("ArrayLike", "Bools", "Floats", "Ints")}
# Inside a union, Sphinx shows an alias by its repr.
TypeAliasForwardRef.__repr__ = lambda self: self.name
napoleon_use_ivar = True

html_theme = "furo"
html_title = "dataworth"
html_show_copyright = False
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["manual.css"]


def index_warning_codes(app: Sphinx, page: str, source: list[str]) -> None:
    """Lets the search find a code such as few-rows, which it would otherwise split into words."""
    if page == "reference/warnings":
        source[0] = re.sub(
            r"^\| (?=\[`([a-z-]+)`\])",
            "| {index}`\N{ZERO WIDTH SPACE} <! \\1>`",
            source[0],
            flags=re.MULTILINE,
        )


def setup(app: Sphinx) -> None:
    app.connect("source-read", index_warning_codes)
