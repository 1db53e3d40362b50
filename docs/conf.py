"""Settings for Sphinx, which builds this folder as a site: make docs"""

import dataworth

project = "dataworth"
release = dataworth.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = ["templates"]
exclude_patterns = ["templates"]
myst_heading_anchors = 4
default_role = "code"

autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_type_aliases = {name: name for name in ("ArrayLike", "Bools", "Floats", "Ints")}
napoleon_use_ivar = True

html_theme = "furo"
html_title = "dataworth"
html_show_copyright = False
html_copy_source = False
