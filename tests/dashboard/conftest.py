import sys
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType

import pytest
from rig import ROOT


@pytest.fixture(scope="package")
def plugin_package():
    """The plugin's folder, under the name that Hermes gives it."""
    for name, path in (("hermes_plugins", []), ("hermes_plugins.kata", [str(ROOT)])):
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = path
    yield
    for name in [name for name in sys.modules if name.startswith("hermes_plugins")]:
        del sys.modules[name]


@pytest.fixture
def routes(plugin_package, host):
    """plugin_api.py, loaded afresh and outside any package, as the dashboard loads it."""
    pytest.importorskip("fastapi")
    spec = spec_from_file_location("kata_routes", ROOT / "dashboard" / "plugin_api.py")
    spec.loader.exec_module(module := module_from_spec(spec))
    yield module
    module.tools.load()
    assert module.tools.loaded.wait(60)  # its thread must not outlive the stand-in host


class Api:
    def __init__(self, routes):
        from fastapi import FastAPI
        from fastapi.testclient import TestClient

        app = FastAPI()
        app.include_router(routes.router)
        self.client, self._routes = TestClient(app), routes

    def get(self, path, status=200, /, **query):
        return self._answer(self.client.get(f"/{path}", params=query), status)

    def post(self, path, status=200, /, **body):
        return self._answer(self.client.post(f"/{path}", json=body or None), status)

    def finished_work(self):
        with self._routes.work.busy:
            return self.get("work")

    def _answer(self, response, status):
        """The JSON, or of an error its cause."""
        assert response.status_code == status, response.text
        return response.json()["detail"] if status >= 400 else response.json()


@pytest.fixture
def cold_api(routes):
    return Api(routes)


@pytest.fixture
def api(routes, cold_api):
    routes.tools.load()
    assert routes.tools.loaded.wait(60)
    return cold_api
