"""Both upload widgets, in a JupyterLab with its default settings and a real browser."""

import os
import re
import secrets
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import nbformat
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from playwright.sync_api import expect
from waiting import HANG

import captionlab
from captionlab.experiments.lab import Lab
from captionlab.papers.picfcs.widget import GraphWidget

pytestmark = pytest.mark.slow
PATIENCE = 1000 * HANG  # milliseconds
expect.set_options(timeout=PATIENCE)

CELLS = {
    "playground": "from captionlab.report.widgets import Playground\nPlayground({'mine': model}, photo)",
    "graph": "from captionlab.papers.picfcs.widget import GraphWidget\nGraphWidget(model, photo)",
}


@contextmanager
def jupyterlab(browser, folder, model, photo, **environment):
    """Yields each widget's output area, once a notebook that shows them both has been started."""
    first = f"import captionlab\nmodel, photo = captionlab.load({str(model)!r}), {str(photo)!r}"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in [first, *CELLS.values()]])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "widgets.ipynb")
    homes = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    token = secrets.token_hex()
    environment = os.environ | homes | environment | {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:[1-9]\d*/", line) for line in server.stderr)
            url = next(filter(None, addresses))[0]
            Thread(target=server.stderr.read, daemon=True).start()
            with browser.new_page(viewport={"width": 1200, "height": 2400}) as page:
                page.set_default_timeout(PATIENCE)
                page.goto(f"{url}lab/tree/widgets.ipynb?token={token}")
                page.wait_for_function(
                    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
                )
                page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
                outputs = page.locator(".jp-Cell .jp-OutputArea")
                yield {name: outputs.nth(number) for number, name in enumerate(CELLS, 1)}
        finally:
            server.terminate()


def upload(widget, file):
    with widget.page.expect_file_chooser() as chooser:
        widget.get_by_role("button", name="Your photo").click()
    chooser.value.set_files(file)


def shows(widget, text):
    expect(widget).to_contain_text(text)


def test_large_heic_and_avif_photos_are_captioned(browser, tmp_path):
    lab = Lab("smoke", "picfcs")
    lab.trained(lab.stage(lab.full("picfcs"), "picfcs", "styling")).save(tmp_path / "model")
    model = captionlab.load(tmp_path / "model")
    first, second = lab.showcase()[:2]
    scene = Image.open(second).convert("RGB")
    scene.resize((2200, 2200), Image.Resampling.NEAREST).save(tmp_path / "large.png", compress_level=0)
    assert (tmp_path / "large.png").stat().st_size > 14 * 10**6
    pillow_heif.from_pillow(scene).save(tmp_path / "phone.heic", quality=-1)
    scene.save(tmp_path / "web.avif", quality=100)
    (tmp_path / "broken.jpg").write_bytes(np.random.default_rng(0).bytes(12 * 10**6))

    with jupyterlab(browser, tmp_path, tmp_path / "model", first) as widgets:
        playground, graph = widgets.values()
        shows(playground, model.caption([first])[0])
        for name in ("large.png", "phone.heic", "web.avif"):
            for widget in widgets.values():
                upload(widget, tmp_path / "broken.jpg")  # so that what follows cannot be the last photo's
                expect(widget.locator(".widget-html").first).to_have_text(
                    "broken.jpg is empty or not a readable picture. Save it as JPEG or PNG."
                )
                expect(widget.locator("img")).to_have_count(0)
                upload(widget, tmp_path / name)
                expect(widget.locator("img")).to_be_visible()
            expect(playground.locator("td")).to_have_text(model.caption([tmp_path / name])[0])
            picked = GraphWidget(model, tmp_path / name).graph()
            expect(graph.locator("h3")).to_have_text(model.describe(tmp_path / name, picked))

        graph.get_by_role("checkbox").first.uncheck()
        shows(graph, "Tick at least one box")
        expect(graph.get_by_label("start at")).to_be_disabled()


class Refusing(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(403)

    do_GET = do_HEAD


def test_a_failed_download_is_one_line_and_the_widget_lives(browser, tmp_path):
    Image.new("RGB", (64, 64)).save(photo := tmp_path / "photo.jpg")
    (tmp_path / "broken.jpg").touch()
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        empty = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
        endpoint = f"http://127.0.0.1:{hub.server_port}"
        with jupyterlab(browser, tmp_path, "picfcs", photo, HF_ENDPOINT=endpoint, **empty) as widgets:
            for widget in widgets.values():
                shows(widget, "Cannot get the weights")
                upload(widget, tmp_path / "broken.jpg")
                shows(widget, "broken.jpg is empty")
                upload(widget, photo)
                shows(widget, "Cannot get the weights")
                lines = "\n".join(widget.locator(".jp-OutputArea-output").all_inner_texts()).splitlines()
                assert len(list(filter(None, lines))) == 2  # the button and the message
        hub.shutdown()
