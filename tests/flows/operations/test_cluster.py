"""A password-protected server on PostgreSQL, a workspace on S3, and workers that share no directory."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import fsspec
import pytest
from s3fs import S3FileSystem

from flows import api as python_api
from flows import shards
from storage.files import resolve_location
from storage.json_lines import read_json_lines
from storage.output import open_dataset, open_scores
from storage.tables import read_table
from tests.conftest import find_free_port
from tests.infrastructure import ApiClient, BackgroundCommand, run_postgres_server, run_s3_server
from tests.lexicons import make_topic_rows, write_csv
from wsd_core.errors import InputError

PASSWORD = "lab:secret"
RECIPE, WORKSPACE = "s3://lab/in/topics.toml", "s3://lab/work"


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with run_s3_server(tmp_path_factory.mktemp("s3")) as variables, pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        yield fsspec.filesystem("s3", use_listings_cache=False)
    S3FileSystem.clear_instance_cache()


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory, tiny_backbone, run_command):
    directory = tmp_path_factory.mktemp("cluster")
    write_csv(directory / "topics.csv", make_topic_rows())
    training = f'backbone = "{tiny_backbone}"\nsteps = 2\nlemmas_per_step = 2\nseed = [0, 1]\n'
    (directory / "topics.toml").write_text(f'language = "en"\n[source]\npath = "topics.csv"\n[train]\n{training}')
    for name in ("topics.csv", "topics.toml"):
        bucket.put_file(str(directory / name), f"lab/in/{name}")
    with ExitStack() as stack:
        database_variables = {"PREFECT_SERVER_DATABASE_CONNECTION_URL": stack.enter_context(run_postgres_server())}
        options = "--port", 0, "--workers", "none", "--workspace", WORKSPACE
        up = BackgroundCommand(
            directory / "server", "up", RECIPE, *options, PREFECT_SERVER_API_AUTH_STRING=PASSWORD, **database_variables
        )
        api = ApiClient(stack.enter_context(up), PASSWORD)
        client_variables = {"PREFECT_API_URL": api.url, "PREFECT_API_AUTH_STRING": PASSWORD}
        pools = enumerate(("cpu", "gpu", "gpu"))
        for worker in [
            stack.enter_context(BackgroundCommand(directory / str(index), "worker", pool, **client_variables))
            for index, pool in pools
        ]:
            worker.wait_for_log_message("is ready")
        assert not list(directory.glob("**/*.db"))

        def run_client(*arguments, **variables):
            return run_command(*arguments, cwd=directory, **client_variables | variables)

        process = run_client("run", RECIPE, "--deployed", "--json")
        assert process.returncode == 0, process.stderr
        yield SimpleNamespace(directory=directory, api=api, run_command=run_client, result=json.loads(process.stdout))


@pytest.mark.usefixtures("server")
def test_workers_on_s3_match_a_local_run_and_share_the_grid(cluster, tmp_path):
    local_result, deployed_result = (
        python_api.run(cluster.directory / "topics.toml", workspace=tmp_path),
        cluster.result,
    )
    assert resolve_location(f"{WORKSPACE}/datasets/topics/latest") == deployed_result["dataset"]
    assert open_dataset(deployed_result["dataset"]).digest == local_result.dataset.digest
    for deployed_trial, local_trial in zip(deployed_result["trials"], local_result.trials, strict=True):
        scores = open_scores(deployed_trial["scores"])
        assert read_table(scores, "predictions").equals(read_table(local_trial.scores, "predictions"))
    assert deployed_result["comparison"].startswith(WORKSPACE)
    trials = cluster.api.post_json("/flow_runs/filter", flows={"name": {"any_": ["trial"]}})
    assert len({cluster.api.get_worker_name(run["id"]) for run in trials}) == 2


@pytest.mark.usefixtures("server")
def test_the_shards_of_a_prediction_spread_over_the_workers(cluster, bucket, tmp_path):
    uses = write_csv(tmp_path / "uses.csv", [(row[0], row[2]) for row in make_topic_rows()[:20]], ("lemma", "context"))
    bucket.put_file(str(uses), "lab/in/uses.csv")
    parameters = {"model": f"{WORKSPACE}/models/topics/latest", "file": "s3://lab/in/uses.csv", "rows_per_shard": 10}
    run = cluster.api.wait_for_final_state(cluster.api.start_run("predict/on-demand", **parameters))
    assert run["state_type"] == "COMPLETED"
    assert (
        len({cluster.api.get_worker_name(shard_run["id"]) for shard_run in cluster.api.list_child_runs(run["id"])}) == 2
    )
    answers = shards.predict(WORKSPACE, **parameters)
    assert answers.cached
    assert [line["row"] for line in read_json_lines(f"{answers.folder}/answers.jsonl")] == list(range(2, 22))


@pytest.mark.usefixtures("server")
def test_translations_and_gc_on_s3(cluster, bucket, libre):
    overrides = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}"]
    paraphrased = python_api.build(RECIPE, workspace=WORKSPACE, overrides=overrides).dataset
    billed_count = len(libre.billed)
    removed = json.loads(cluster.run_command("gc", "--workspace", WORKSPACE, "--yes", "--json").stdout)["removed"]
    assert paraphrased.folder.removeprefix(f"{WORKSPACE}/") in removed
    assert not bucket.find(paraphrased.folder)
    rebuilt = python_api.build(RECIPE, workspace=WORKSPACE, overrides=overrides).dataset
    assert (rebuilt.cached, len(libre.billed)) == (False, billed_count)
    assert read_table(rebuilt, "train").shape[0] == paraphrased.manifest.counts["train"]
    assert open_scores(cluster.result["scores"])


def test_the_password_is_needed(cluster):
    process = cluster.run_command("deploy", PREFECT_API_AUTH_STRING="lab:wrong")
    assert (process.returncode, "PREFECT_API_AUTH_STRING" in process.stderr) == (2, True)


def test_a_mistyped_bucket_is_not_created(bucket):
    with pytest.raises(InputError, match="s3://lob"):
        python_api.build(workspace="s3://lob/work")
    assert not bucket.exists("lob")


@pytest.mark.usefixtures("bucket")
@pytest.mark.parametrize(
    ("command", "invalid_variable"), [("build", "AWS_ENDPOINT_URL"), ("gc", "AWS_SECRET_ACCESS_KEY")]
)
def test_an_unauthorized_or_unreachable_store_gives_a_one_line_error(
    run_command, monkeypatch, command, invalid_variable
):
    monkeypatch.setattr(S3FileSystem, "cachable", False)
    monkeypatch.setattr(S3FileSystem, "retries", 1)
    variables = {invalid_variable: f"http://127.0.0.1:{find_free_port()}", "AWS_MAX_ATTEMPTS": "1"}
    process = run_command(command, "--workspace", WORKSPACE, **variables)
    assert process.returncode in (1, 2)
    assert len(process.stderr.splitlines()) == 1
