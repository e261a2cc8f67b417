"""Small files that ask for much, a full disk, and requests whose run goes away."""

import gzip
import io
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet
import pytest
from websockets.exceptions import ConnectionClosed

from clauselens import TsetlinRegressor
from clauselens.errors import DataError, TableError
from clauselens.tables.writing import as_people_write, to_csv
from clauselens_dashboard.reporting import report_of_table
from clauselens_server.reading.readers import Readers
from clauselens_server.settings import MIB, Settings
from tests.server.process import API_ONLY, ServerProcess, eventually, is_gone
from tests.server.samples import QUICK, table
from tests.server.viewers import next_frame, watch

SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def ods(*rows):
    """Each row is how often it repeats, and its cells as (repeats, text or None)."""

    def cell(repeats, text):
        filling = (
            "/>"
            if text is None
            else f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        )
        return f'<table:table-cell table:number-columns-repeated="{repeats}"{filling}'

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">'
        f"{''.join(cell(*each) for each in cells)}</table:table-row>"
        for repeats, cells in [(1, [(1, "a"), (1, "b")]), *rows]
    )
    content = (
        f'<office:document-content><table:table table:name="S">{body}</table:table></office:document-content>'
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def shared_text():
    rows = "".join(f'<row><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 20_001))
    return zipped(
        {
            "xl/workbook.xml": f'<workbook xmlns="{SHEET}" xmlns:r="{RELATIONS}"><sheets/></workbook>',
            "xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>",
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def dictionary():
    """Its first rows are short, so a sample of them says nothing."""
    column = pa.DictionaryArray.from_arrays(np.arange(5000) // 100 % 2, ["x", "y" * 10**6])
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"a": column}), buffer, compression="zstd", store_schema=False)
    return buffer.getvalue()


SWELLING = {
    "far cell": lambda: ods((1_048_000, [(1, None)]), (1, [(80, None), (1, "x")])),
    "repeated range": lambda: ods((1_000_000, [(1000, "x")])),
    "repeated text": lambda: ods((20_000, [(2, "x" * 30_000)])),
    "run of spaces": lambda: ods((1, [(1, 'x<text:s text:c="2000000000"/>')])),
    "shared text": shared_text,
    "gzip": lambda: gzip.compress(b"1,2\n" * 2**18) * 960,
    "dictionary": dictionary,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("stress") / "home", workers=1) as server:
        if hasattr(psutil.Process, "rlimit"):  # a guard that fails must not take the machine along
            server.process.rlimit(psutil.RLIMIT_DATA, (5 * 2**30, 5 * 2**30))
        yield server


@pytest.fixture(scope="module")
def run(server, dataset):
    return "/api/runs/" + server.finished(server.train(dataset, settings=QUICK))["id"]


@pytest.mark.parametrize("case", SWELLING)
def test_a_file_that_swells_is_refused_by_the_limit_wherever_it_is_sent(server, run, case):
    content, readers = SWELLING[case](), server.readers()
    for path in ("/api/datasets", f"{run}/file", f"{run}/scored?name=x"):
        detail = server.post(path, 422, content=content)["detail"]
        assert detail.startswith("Unpacked, the table is larger than the limit"), path
    assert server.readers() == readers != []


def test_empty_rows_and_columns_after_the_table_count_for_nothing(server):
    padded = ods((3, [(1, "x"), (1, "y"), (16_000, None)]), (1_048_000, [(16_002, None)]))
    assert server.upload(padded)["rows"] == 3


def test_a_reader_is_ended_at_its_limits_and_another_takes_over(tmp_path):
    settings = Settings(warm_up=False, max_read_bytes=500 * MIB, max_read_seconds=1)
    with closing(Readers(settings)) as readers, pytest.raises(TableError, match="MAX_READ_SECONDS"):
        readers.call(partial(sleep, 60), tmp_path)
    with closing(Readers(settings.model_copy(update={"max_read_seconds": 60}))) as readers:
        with pytest.raises(TableError, match=r"limit of 500 MiB.*CLAUSELENS_MAX_READ_BYTES"):
            readers.call(partial(np.ones, 2**30, np.uint8), tmp_path)
        # On Windows, loading a library hangs if standard input is a pipe that a thread is reading.
        assert readers.call(partial(eval, "__import__('sys').stdin.read()"), tmp_path) == ""


def test_a_reader_that_died_while_idle_is_replaced(server, dataset):
    [reader] = server.readers()
    reader.kill()
    eventually(lambda: is_gone(reader))
    sleep(0.2)  # its threads end after it does
    assert server.upload(table(20))["rows"] == 20


def test_scored_rows_keep_whole_numbers_and_days_as_they_were():
    days = pd.to_datetime(["2024-01-31 00:00", "2024-02-01 08:30", None])
    rows = pd.DataFrame({"n": [10, 2.05, None], "day": days})
    assert to_csv(as_people_write(rows)) == "n,day\n10,2024-01-31\n2.05,2024-02-01 08:30:00\n,\n"


def test_a_bad_batch_is_refused_at_its_first_item(server, run):
    refusal = server.post(f"{run}/rows", 422, json={"rows": [1] * 500_000})
    assert refusal["detail"] == "rows.0: Input should be a valid dictionary."


def test_a_viewer_that_owes_an_acknowledgement_hears_of_the_deletion(server, dataset):
    run_id = server.train(dataset, settings=QUICK)
    with watch(server, run_id) as socket:
        next_frame(socket)
        server.http.delete(f"/api/runs/{run_id}").raise_for_status()
        with pytest.raises(ConnectionClosed) as closed:
            next_frame(socket)
    assert closed.value.rcvd.code == 4404


def test_a_table_deleted_while_a_file_is_scored_is_named_as_the_cause(server):
    dataset = server.upload(table(100))
    run_id = server.finished(server.train(dataset, settings=QUICK))["id"]
    [reader] = server.readers()
    reader.suspend()
    with ThreadPoolExecutor(1) as pool:
        path = f"/api/runs/{run_id}/scored?name=x"
        scoring = pool.submit(server.post, path, 404, content=table(50).to_csv())
        eventually(lambda: list((server.home / "runs" / run_id).glob("scored-*")))
        server.http.delete(f"/api/datasets/{dataset['id']}").raise_for_status()
        reader.resume()
        assert "deleted" in scoring.result()["detail"]


@pytest.mark.parametrize("huge", [np.inf, 1e200])
def test_a_huge_target_gets_one_message_from_a_run_and_from_a_report(server, huge):
    rows = table(60).assign(y=lambda rows: 3 * rows["a"])
    model = TsetlinRegressor(recipe="paper", n_clauses=8, epochs=1).fit(rows[["a"]], rows["y"])
    rows.loc[7, "y"] = huge
    body = {"dataset_id": server.upload(rows)["id"], "target": "y"}
    message = server.post("/api/runs", 422, json=body)["detail"]
    assert message.startswith("Row 7, target 'y': expected a finite number")
    with pytest.raises(DataError) as refusal:
        report_of_table(model, rows)
    assert str(refusal.value) == message


def can_mount():
    command = ["unshare", "-Urm", "mount", "-t", "tmpfs", "none", "/mnt"]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.skipif(sys.platform != "linux" or not can_mount(), reason="needs a small disk of its own")
def test_on_a_full_disk_the_server_starts_serves_and_deletes(server, run, dataset, tmp_path):
    queued = server.train(dataset, settings=QUICK, pace_seconds=600)
    server.interrupt()
    home = tmp_path / "home"
    home.mkdir()
    script = """mount -t tmpfs -o size=8m none "$0" || exit
        cp -r "$1"/. "$0"; cat /dev/zero >"$0/filler"; shift; exec "$@"
    """
    command = ["unshare", "-Urm", "sh", "-c", script, str(home), str(server.home), *API_ONLY]
    with ServerProcess(home, command, workers=1) as full:
        disk = Path(f"/proc/{full.process.pid}/root{home}")
        assert "disk is full" in full.until(queued, lambda run: run["state"] == "failed")["error"]
        full.get(f"{run}/rows/0/explanation")
        assert full.http.delete(run).status_code == 204
        full.get(run, 404)
        assert full.http.delete(f"/api/datasets/{dataset['id']}").status_code == 204
        assert full.get("/api/runs") == []
        assert not list((disk / "runs").iterdir())
        assert full.upload(table(20))["rows"] == 20
