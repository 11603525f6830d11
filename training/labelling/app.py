"""`label`: the page's server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, RootModel
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from training.labelling import tools
from training.labelling.canvas import Canvas
from training.labelling.tiles import TILE_LINES, TILE_SAMPLES, Tiles
from training.labels.codes import LABEL_COLOURS
from training.labels.reviews import reviews_of
from training.sampling.proportions import stretch
from training.sampling.reader import SpectraReader
from wrackline.classes import BACKGROUND, LABEL_NAMES
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.formats.reviews import read_reviews
from wrackline.results.search import model_for
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.quality import usable_pixels
from wrackline.web.server import Server, json_response, read_json

PAGE = Path(__file__).with_name("page")
MAX_LEVEL = 20
MAX_CORNERS = 10_000

Code = Annotated[int, Field(ge=0, le=BACKGROUND)]
Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Polygon(_Edit):
    tool: Literal["polygon"]
    code: Code
    corners: list[tuple[Coordinate, Coordinate]] = Field(min_length=3, max_length=MAX_CORNERS)


class _Click(_Edit):
    tool: Literal["grow", "fill"]
    code: Code
    line: int
    sample: int
    angle_deg: float = Field(gt=0, le=45)


class _Site(_Edit):
    tool: Literal["site"]
    site: str = Field(max_length=200)


class _Action(_Edit):
    tool: Literal["model", "undo", "redo"]


class _AnyEdit(RootModel[Annotated[_Polygon | _Click | _Site | _Action, Field(discriminator="tool")]]):
    pass


def label_server(
    path: Path,
    *,
    model: str | Path | None = None,
    reviews: Sequence[Path] = (),
    options: ReadOptions | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
) -> tuple[Server, Path]:
    """A server for the labelling page of a cube or flight, to be entered with `with`, and the file that it saves."""
    page = _Page(Recording(path, options), model, reviews)
    tile = "{level:int}/{column:int}/{row:int}"
    routes = [
        Route("/api/cube", page.describe),
        Route(f"/api/tiles/{{view}}/{tile}", page.tile),
        Route("/api/spectrum/{line:int}/{sample:int}", page.spectrum),
        Route("/api/edit", page.edit, methods=["POST"]),
    ]
    return Server(routes, PAGE, host, port), page.canvas.path


class _Page:
    def __init__(self, recording: Recording, model: str | Path | None, review_files: Sequence[Path]) -> None:
        reviews = [review for path in review_files for review in read_reviews(path)]
        if review_files and not reviews_of(recording, reviews):
            raise UnsuitableInputError(f"{review_files[0]} holds no review of {recording.path}.")
        self._recording = recording
        self._reader = SpectraReader(recording)
        self._model = model_for(recording, model)
        self.canvas = Canvas(recording, reviews)
        self._tiles = Tiles(self._reader, self.canvas)

    def describe(self, request: Request) -> Response:
        recording = self._recording
        return json_response(
            {
                "name": recording.path.resolve().name,
                "file": self.canvas.path.name,
                "model": self._model.name,
                "lines": recording.lines,
                "samples": recording.samples,
                "stretch": stretch(recording),
                "tile": {"lines": TILE_LINES, "samples": TILE_SAMPLES},
                "classes": [{"code": c, "name": name, "colour": LABEL_COLOURS[c]} for c, name in LABEL_NAMES.items()],
                "views": {view: GOOD_NM[bands].tolist() for view, bands in self._tiles.views.items()},
                "wavelengths_nm": GOOD_NM.tolist(),
                "typical": self._tiles.typical.tolist(),
                "notes": recording.notes,
                "state": self.canvas.state(),
            }
        )

    def tile(self, request: Request) -> Response:
        view, *place = (request.path_params[name] for name in ("view", "level", "column", "row"))
        if place[0] > MAX_LEVEL or view not in ("labels", *self._tiles.views):
            raise HTTPException(404)
        png = self._tiles.labels(*place) if view == "labels" else self._tiles.scene(view, *place)
        return Response(png, media_type="image/png")

    def spectrum(self, request: Request) -> Response:
        line, sample = self._checked(request.path_params["line"], request.path_params["sample"])
        spectra = self._reader.pixels(np.array([line]), np.array([sample]))
        code = self.canvas.labels(np.s_[line : line + 1, sample : sample + 1]).item()
        return json_response({"values": spectra[0].tolist(), "usable": usable_pixels(spectra.T).item(), "code": code})

    async def edit(self, request: Request) -> Response:
        return json_response(await run_in_threadpool(self._apply, (await read_json(request, _AnyEdit)).root))

    def _apply(self, edit: _Polygon | _Click | _Site | _Action) -> dict[str, object]:
        canvas, recording = self.canvas, self._recording
        match edit:
            case _Polygon():
                canvas.paint(tools.polygon(edit.corners, (recording.lines, recording.samples)), edit.code)
            case _Click(tool="grow"):
                canvas.paint(
                    tools.similar(self._reader, *self._checked(edit.line, edit.sample), edit.angle_deg), edit.code
                )
            case _Click():
                canvas.paint(tools.patch(canvas.labels(), *self._checked(edit.line, edit.sample)), edit.code)
            case _Site():
                canvas.name_site(edit.site.strip())
            case _Action(tool="model"):
                opened_again = Recording(recording.path, recording.options)  # tiles are being read meanwhile
                canvas.fill_unlabelled(tools.proposal(opened_again, self._model))
            case _Action(tool="undo"):
                canvas.undo()
            case _Action():
                canvas.redo()
        return canvas.state()

    def _checked(self, line: int, sample: int) -> tuple[int, int]:
        if not (0 <= line < self._recording.lines and 0 <= sample < self._recording.samples):
            raise UnsuitableInputError(f"Line {line}, sample {sample} lies outside {self._recording.path}.")
        return line, sample
