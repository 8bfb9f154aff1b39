"""gc on a real S3 server."""

import json

from botocore.exceptions import ClientError
from s3fs import S3FileSystem
from s3fs.errors import translate_boto_error

from storage.output import open_output
from storage.workspace import Workspace
from tests.infrastructure import run_s3_server
from tests.storage.outputs import collect_garbage, publish_dataset, publish_model


def test_gc_reports_only_the_deletions_that_s3_performed(tmp_path, monkeypatch, run_command):
    with run_s3_server(tmp_path) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        workspace = Workspace("s3://lab/work[1]")
        model = publish_model(workspace, publish_dataset(workspace))
        annotated, locked = publish_dataset(workspace, seed=1), publish_dataset(workspace, seed=2)
        user_files = [
            f"{workspace.get_relative_path(annotated.folder)}/.git/HEAD",
            "checkpoints/100/model.pt",
            "runs/a/b.json",
        ]
        for name in user_files:
            workspace.write_file(name, b"user data")
        call_s3 = S3FileSystem._call_s3

        async def deny_deletion(fs, method, *arguments, **options):
            if method == "delete_object" and f"s3://lab/{options['Key']}" == f"{locked.folder}/rows.txt":
                raise translate_boto_error(ClientError({"Error": {"Code": "AccessDenied"}}, method))
            return await call_s3(fs, method, *arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(S3FileSystem, "_call_s3", deny_deletion)
            process = run_command("gc", "--workspace", workspace.location, "--yes", "--json")
        assert (process.returncode, "1 of 5" in process.stderr) == (1, True)
        removed = json.loads(process.stdout)["removed"]
        assert [path.split("/")[1] for path in removed] == ["align", "clean", "extract", "split"]
        assert not any(workspace.list_entries(path) for path in removed)
        assert open_output(locked.folder)
        assert [item.what for item in collect_garbage(workspace)] == ["pair"]
        assert collect_garbage(workspace) == []
        assert open_output(model.folder)
        assert {workspace.read_file(name) for name in user_files} == {b"user data"}
    S3FileSystem.clear_instance_cache()
