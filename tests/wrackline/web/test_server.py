import http.client
import json

import pytest
from pydantic import BaseModel
from starlette.routing import Route

from wrackline.errors import UnsuitableInputError
from wrackline.web.guard import MAX_BODY_BYTES
from wrackline.web.reports import render_report
from wrackline.web.server import Server, json_response, read_json


class Note(BaseModel):
    text: str


async def echo(request):
    return json_response(await read_json(request, Note) if request.method == "POST" else "secret")


def serve(folder, **options):
    (folder / "index.html").write_text("page")
    return Server([Route("/api", echo, methods=["GET", "POST"])], folder, **options)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("pages")) as running:
        yield running


def ask(server, path="/api", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_it_listens_on_loopback_without_a_token_and_serves_leaflet(server):
    assert server.url == f"http://127.0.0.1:{server.port}/"
    assert "Leaflet" in ask(server, "/leaflet/index.js").text
    assert ask(server, "/leaflet/leaflet-draw/leaflet.draw.js").status == 200
    assert ask(server, "/").headers["content-security-policy"].startswith("default-src 'self';")
    assert json.loads(ask(server, body='{"text": "a"}', Origin=server.url[:-1]).text) == {"text": "a"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_write(server, headers):
    assert ask(server, **headers).status == ask(server, body='{"text": "a"}', **headers).status == 403


def test_a_link_from_another_site_opens_the_page(server):
    assert ask(server, "/", Sec_Fetch_Site="cross-site").text == "page"


def test_bad_and_oversized_requests_are_refused_with_the_cause(server):
    assert "text: Field required" in ask(server, body="{}").text
    assert ask(server, body="[" * 100_000).status == 400
    assert ask(server, body="", Content_Length=str(MAX_BODY_BYTES + 1)).status == 413
    assert ask(server, body="0\r\n\r\n", Transfer_Encoding="chunked").status == 411


def test_on_any_other_address_everything_needs_the_token(tmp_path):
    with serve(tmp_path, host="0.0.0.0") as server:
        assert server.url.endswith(f"/?token={server.token}")
        for path in ("/", "/api", "/shared/base.css", "/?token=wrong", "/api?token=%C3%A9"):
            assert ask(server, path).status == 401
        welcome = ask(server, f"/?token={server.token}")
        assert welcome.headers["location"] == "/"
        assert "HttpOnly" in (cookie := welcome.headers["set-cookie"])
        assert ask(server, Cookie=cookie.partition(";")[0]).text == '"secret"'
        assert ask(server, Authorization=f"Bearer {server.token}").status == 200
        assert ask(server, body="{}", Cookie=cookie.partition(";")[0], Origin="http://other.example").status == 403


def test_a_port_in_use_is_explained(server, tmp_path):
    with pytest.raises(UnsuitableInputError, match=f"port {server.port} .*in use"):
        serve(tmp_path, port=server.port)


def test_a_report_escapes_its_values(tmp_path):
    (template := tmp_path / "own.html").write_text(
        '{% extends "report.html" %}{% block body %}{{ note }}{% endblock %}'
    )
    report = render_report(template, title="<b>", note="<script>")
    assert "<h1>&lt;b&gt;</h1>" in report
    assert "<script>" not in report
