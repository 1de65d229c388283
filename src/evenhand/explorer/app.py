"""The explorer as an ASGI application. All of its state is made here, once for each application."""

from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.security import HTTPBearer

from evenhand.errors import InputError
from evenhand.explorer.audits import audit_routes
from evenhand.explorer.guard import Guard
from evenhand.explorer.pages import home_page, routes_page
from evenhand.explorer.routes import analysis_routes
from evenhand.explorer.table import ExploredTable
from evenhand.explorer.worker import Worker
from evenhand.version import __version__

_ABOUT = (
    "Every route takes the token as ?token= or in a Bearer header. A body is a JSON object of options, named as in "
    "Python and laid over those that the explorer was started with; null unsets one. No request affects another, so "
    "each names all that it needs. Bad input gets status 400, with a message in detail."
)


def create_app(table: ExploredTable, token: str, worker: Worker) -> FastAPI:
    # FastAPI's own documentation pages load from a CDN. The dependency only describes what Guard enforces.
    described = [Depends(HTTPBearer(auto_error=False))]
    about: dict[str, Any] = {"title": "Evenhand explorer", "description": _ABOUT, "version": __version__}
    app = FastAPI(docs_url=None, redoc_url=None, dependencies=described, **about)
    app.add_middleware(Guard, token=token)
    app.add_exception_handler(InputError, lambda _, error: JSONResponse({"detail": str(error)}, 400))
    app.add_exception_handler(RequestValidationError, _malformed)

    @app.get("/", summary="The page, at the printed address. With a Bearer header, or asked for JSON, a health check.")
    def home(request: Request) -> Response:
        accepted = request.headers.get("accept", "")
        if "text/html" in accepted or ("token" in request.query_params and "json" not in accepted):
            return HTMLResponse(home_page(table))
        return JSONResponse({"status": "ok", "version": __version__, "data": table.name})

    @app.get("/docs", include_in_schema=False)
    def routes() -> HTMLResponse:
        return HTMLResponse(routes_page(app.openapi(), token))

    app.include_router(analysis_routes(table, worker))
    app.include_router(audit_routes(table, worker))
    return app


def _malformed(request: Request, error: Any) -> JSONResponse:
    problem = error.errors()[0]
    where = " ".join(map(str, problem["loc"]))
    detail = f"The request is not valid ({where}: {problem['msg']}). Send a JSON object, as application/json."
    return JSONResponse({"detail": detail}, 400)
