"""The explorer's pages. Each is whole in itself, and asks only its own server for more."""

from typing import Any

from evenhand.explorer.table import ExploredTable
from evenhand.report.pages import render, script, scripting

_PACKAGE = "evenhand.explorer"


def _page(page: str, **context: Any) -> str:
    scripts = scripting([script("shared.js", f"{page}.js", package=_PACKAGE)], online=True)
    return render(f"{page}.html", _PACKAGE, **scripts, **context)


def home_page(table: ExploredTable) -> str:
    return _page("home", name=table.name)


def person_page(options: dict[str, Any]) -> str:
    return _page("person", options=options)


def routes_page(description: dict[str, Any], token: str) -> str:
    """The OpenAPI description, for people."""
    return render("routes.html", _PACKAGE, description=description, token=token, **scripting([]))
