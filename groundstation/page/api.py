"""The station's HTTP interface, which its own page uses too."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from groundstation.backgrounds import Background
from groundstation.defaults import FORMAT_FILES
from groundstation.exports.rows import feature_collection, item_row
from groundstation.exports.selection import Selection
from groundstation.page.comparison import compared_spectra
from groundstation.page.feed import changes
from groundstation.receiver import Receiver
from groundstation.store import Store
from groundstation.store.values import Verdict
from groundstation.surveys.items import Item
from wrackline.classes import POLYMER_CODES, POLYMER_COLOURS
from wrackline.colours import COLOUR_NAMES
from wrackline.errors import FormatError, UnsuitableInputError, first_problem
from wrackline.formats.reviews import Polymer
from wrackline.formats.user_files.shapes import read_lines
from wrackline.spectra.bands import GOOD_NM
from wrackline.web.reports import image_type
from wrackline.web.server import Body, json_response, read_json

ONLINE_ORIGIN = "https://tile.openstreetmap.org"
FEED_WAIT_S = 1.0  # then the page is answered anyway, which keeps link ages running
MAX_NOTE_CHARACTERS = 2000
MAX_ZOOM = 26

Key = Annotated[int, Field(ge=0, lt=2**63)]
Name = Annotated[str, StringConstraints(max_length=120)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Position(BaseModel):
    epoch: Key | None = None
    since: Key = 0


class _Alert(BaseModel):
    key: Key


class _Tile(BaseModel):
    number: Key
    zoom: int = Field(le=MAX_ZOOM)
    column: int = Field(lt=2**MAX_ZOOM)
    row: int = Field(lt=2**MAX_ZOOM)


class _Review(_Strict):
    key: Key
    verdict: Verdict | None = None
    checked_polymer: Polymer | None = None
    collected: bool = False
    note: str = Field(default="", max_length=MAX_NOTE_CHARACTERS)


class _Placing(_Strict):
    flight: Name
    site: Name | None = None
    survey: Name | None = None


class _Version(_Strict):
    result: Key


class _Import(_Strict):
    path: str = Field(min_length=1, max_length=4096, pattern="^[^\x00]*$")


class _Drone(_Strict):
    name: Name


class _Export(_Strict):
    format: str = Field(pattern=f"^({'|'.join(FORMAT_FILES)})$")
    selection: Selection = Selection()
    shoreline: str | None = None  # the text of a GeoJSON or KML file
    mosaic: bool = False


class Api:
    def __init__(
        self,
        store: Store,
        receiver: Receiver,
        backgrounds: Sequence[Background],
        shoreline: shapely.Geometry | None,
        online_tiles: bool,
    ) -> None:
        self._store = store
        self._receiver = receiver
        self._backgrounds = backgrounds
        self._shoreline = shoreline
        self._online_tiles = online_tiles

    def routes(self) -> list[Route]:
        return [
            Route("/api/setup", self._setup),
            _get("/api/feed", _Position, self._feed),
            Route("/api/alerts", self._alerts),
            _get("/api/alerts/{key:int}", _Alert, self._details),
            _get("/api/alerts/{key:int}/picture", _Alert, self._picture),
            _get("/api/tiles/{number:int}/{zoom:int}/{column:int}/{row:int}", _Tile, self._tile),
            _post("/api/review", _Review, self._review),
            _post("/api/place", _Placing, lambda body: self._store.place(body.flight, body.site, body.survey)),
            _post("/api/version", _Version, lambda body: self._store.show_result(body.result)),
            _post("/api/forget", _Drone, lambda body: self._store.forget_drone(body.name)),
            _post("/api/import", _Import, self._import),
            _post("/api/export", _Export, self._export),
        ]

    def _setup(self, request: Request) -> Response:
        return json_response(
            {
                "polymers": {name: POLYMER_COLOURS[code] for name, code in POLYMER_CODES.items()},
                "colours": COLOUR_NAMES,
                "wavelengths": GOOD_NM.tolist(),
                "files": FORMAT_FILES,
                "onlineTiles": self._online_tiles and ONLINE_ORIGIN + "/{z}/{x}/{y}.png",
            }
        )

    def _feed(self, position: _Position) -> object:
        if position.epoch is not None:
            self._store.wait_for_change(position.since, FEED_WAIT_S)
        receiver = self._receiver
        link = {"addresses": receiver.addresses, "counts": receiver.counts, "problems": receiver.problems}
        bounds = [each.bounds_deg for each in self._backgrounds]
        content = changes(self._store, position.epoch, position.since, link=link, backgrounds=bounds)
        return Response(content, media_type="application/json")

    def _alerts(self, request: Request) -> Response:
        flights = {flight.id: flight for flight in self._store.flights()}
        sightings = (each for flight in flights.values() for each in self._store.sightings(flight.result.key))
        rows = (item_row(Item.seen_as([each]), flights) | {"key": each.key} for each in sightings)
        return json_response(feature_collection(rows), "application/geo+json")

    def _details(self, alert: _Alert) -> object:
        found = self._store.query(
            "SELECT area_m2, ended, coalesce(checked_polymer, polymer) FROM alerts WHERE key = ?", (alert.key,)
        )
        if not found:
            return Response(status_code=404)
        [(area_m2, ended, polymer)] = found
        return {
            "area_m2": area_m2,
            "ended": bool(ended),
            "picture_bytes": len(
                self._store.attachment(alert.key, "picture") or b""
            ),  # changes when a better one comes
            **compared_spectra(np.array(self._store.spectrum(alert.key)), polymer),
        }

    def _picture(self, alert: _Alert) -> Response:
        picture = self._store.attachment(alert.key, "picture")
        return Response(picture, media_type=image_type(picture)) if picture else Response(status_code=404)

    def _tile(self, tile: _Tile) -> Response:
        if tile.number >= len(self._backgrounds):
            return Response(status_code=404)
        return Response(self._backgrounds[tile.number].tile(tile.zoom, tile.column, tile.row), media_type="image/png")

    def _review(self, review: _Review) -> object:
        """Answers with the review that undoes this one."""
        fields = review.model_dump(exclude={"key"}, exclude_unset=True)
        return {"key": review.key, **self._store.edit(review.key, **fields)}

    def _import(self, body: _Import) -> object:
        from groundstation.importing import import_paths  # slow to load, and the page should open at once

        # File managers put quotes around a copied path.
        return {"flights": import_paths(self._store, [Path(body.path.strip().strip("\"'"))])}

    def _export(self, body: _Export) -> Response:
        from groundstation.exports.exporter import Export  # likewise

        with tempfile.TemporaryDirectory() as folder:
            path, shoreline = Path(folder, FORMAT_FILES[body.format]), self._shoreline
            if body.shoreline is not None:
                (upload := Path(folder, "shoreline")).write_text(body.shoreline, encoding="utf-8")
                try:
                    shoreline = read_lines(upload)
                except FormatError as error:
                    raise FormatError(str(error).replace(str(upload), "The shoreline file")) from error
            mosaics = [each.path for each in self._backgrounds if body.mosaic]
            Export(self._store, body.selection, shoreline, mosaics=mosaics).write(body.format, path)
            headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")


def _get(path: str, model: type[Body], handle: Callable[[Body], object]) -> Route:
    def endpoint(request: Request) -> Response:
        try:
            values = model.model_validate({**request.query_params, **request.path_params})
        except ValidationError as error:
            raise UnsuitableInputError(f"The address is not usable ({first_problem(error)}).") from error
        return _response(handle(values))

    return Route(path, endpoint)


def _post(path: str, model: type[Body], handle: Callable[[Body], object]) -> Route:
    async def endpoint(request: Request) -> Response:
        return _response(await run_in_threadpool(handle, await read_json(request, model)))

    return Route(path, endpoint, methods=["POST"])


def _response(answer: object) -> Response:
    return answer if isinstance(answer, Response) else json_response(answer)
