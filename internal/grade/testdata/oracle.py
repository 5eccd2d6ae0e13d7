"""Answers with the real swebench package: a line of JSON for each line of JSON read.

{"dataset": PATH} gives the rows of a Parquet file, each with its eval.sh.
{"row": ROW, "log": BASE64} gives the row's eval.sh and the verdict on that log.
"""

import base64
import json
import sys
import tempfile
from importlib.metadata import version

import pyarrow.parquet
from swebench.harness.grading import get_eval_report, get_logs_eval
from swebench.harness.utils import make_test_spec

assert version("swebench") == "5.0.2", version("swebench")


def describe(row):
    spec = make_test_spec(row)
    lists = {"FAIL_TO_PASS": spec.FAIL_TO_PASS, "PASS_TO_PASS": spec.PASS_TO_PASS}
    return {**row, **lists, "written": spec.eval_script}


def judge(row, log):
    spec = make_test_spec({"image": "", "repo": "", "version": "", **row})
    prediction = {"instance_id": spec.instance_id, "model_patch": "patch"}
    with tempfile.NamedTemporaryFile("w") as file:
        # The harness decodes a container's output so, and grades the file that it wrote.
        file.write(log.decode(errors="replace"))
        file.flush()
        try:
            statuses, _ = get_logs_eval(spec, file.name)
            report = get_eval_report(spec, prediction, file.name, True)[spec.instance_id]
        except (IndexError, ValueError):
            return {"crashed": True, "written": spec.eval_script}
    return {**report, "results": list(statuses.items()), "written": spec.eval_script}


for line in sys.stdin:
    request = json.loads(line)
    if "dataset" in request:
        answer = [describe(row) for row in pyarrow.parquet.read_table(request["dataset"]).to_pylist()]
    else:
        answer = judge(request["row"], base64.b64decode(request["log"] or ""))
    print(json.dumps(answer), flush=True)
