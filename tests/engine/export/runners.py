"""For each export that scores rows, a function from its file and a table to the predictions."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest


def run_sql(content, table):
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("data", database, index=False)
        return pd.read_sql(content.decode(), database)["prediction"].tolist()


def run_python(content, table):
    module = {}
    exec(content, module)
    module["check"]()
    return [module["predict"](row) for row in table.to_dict("records")]


def run_javascript(content, table, function="predict"):
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Node.js is not installed")
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    script = f"""import * as model from "./model.mjs";
    model.check();
    console.log(JSON.stringify({json.dumps(rows, default=str)}.map((row) => model.{function}(row))));"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mjs").write_bytes(content)
        Path(folder, "main.mjs").write_text(script)
        zone = os.environ | {"TZ": "America/New_York"}
        ran = subprocess.run(["node", "main.mjs"], cwd=folder, env=zone, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-2000:]
    return json.loads(ran.stdout)


def onnx_outputs(content, table):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options)
    inputs = {}
    for given in session.get_inputs():
        column = table[given.name]
        if given.type == "tensor(double)":
            inputs[given.name] = column.to_numpy(np.float64, na_value=np.nan)[:, None]
        else:
            inputs[given.name] = column.astype("str").fillna("").to_numpy(object)[:, None]
    return session.run(None, inputs)


def run_onnx(content, table):
    _, predictions = onnx_outputs(content, table)
    return predictions[:, 0].tolist()


RUNNERS = {"sql": run_sql, "python": run_python, "javascript": run_javascript, "onnx": run_onnx}
