"""The document against the server: its examples work, and Schemathesis finds no reply outside it."""

import pytest
import schemathesis
from hypothesis import Phase, given
from hypothesis import settings as hypothesis_settings
from schemathesis import GenerationMode, checks
from tests.service.serving import EDGES, as_command, fill

from linkcast_service.settings import Settings

AIRPORTS = [("SFO", "JFK", 9.0), ("OAK", "SFO", 2.0), ("SFO", "MIA", 5.0), ("JFK", "LGA", 1.0)]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    settings = fill(Settings(home=tmp_path_factory.mktemp("home")), "mlink", "model-s", edges=EDGES + AIRPORTS)
    with as_command(settings, log=settings.home / "log", revision_timeout=0.001) as client:
        yield client


def test_the_examples_work(served):
    document = served.get("/openapi.json").json()
    assert "x-limit" not in str(document)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            values = {"query": {}, "header": {}, "path": {}}
            for parameter in operation.get("parameters", []):
                if examples := parameter["schema"].get("examples"):
                    values[parameter["in"]][parameter["name"]] = examples[0]
            body = None
            if content := operation.get("requestBody", {}).get("content"):
                name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                (body,) = document["components"]["schemas"][name]["examples"]
            if path == "/v1/embedding":  # these models were trained without the airports
                values["query"]["node"] = "n0-1"
            url = path.format(**values["path"])
            reply = served.request(method, url, params=values["query"], headers=values["header"], json=body)
            assert reply.status_code == 200, (path, reply.text)
            schemathesis.openapi.from_dict(document)[path][method].validate_response(reply)


@pytest.mark.parametrize("mode", GenerationMode)
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(served, mode, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checks.load_all_checks()
    names = ["status_code_conformance", "content_type_conformance", "response_headers_conformance"]
    conformance = checks.CHECKS.get_by_names([*names, "response_schema_conformance"])
    for result in schemathesis.openapi.from_dict(served.get("/openapi.json").json()).get_all_operations():
        operation = result.ok()
        if mode is GenerationMode.NEGATIVE and not (operation.body or operation.query):
            continue

        @given(case=operation.as_strategy(generation_mode=mode))
        @hypothesis_settings(max_examples=15, phases=[Phase.generate])
        def check(case):
            reply = case.call(base_url=str(served.base_url))
            assert reply.status_code < 500 or "has not yet seen" in reply.text, reply.text
            case.validate_response(reply, checks=conformance)

        check()
