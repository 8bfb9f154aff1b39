"""gc, and every other deletion, removes only files that glossflow provably wrote."""

import errno
import json
import os
import re
import shutil
import threading
import time
import uuid
from pathlib import Path

import pytest
from fsspec.implementations.local import LocalFileSystem

from storage import leases
from storage.checkpoints import Checkpoint
from storage.files import compute_digest
from storage.garbage import find_unused_items, remove_unused_items
from storage.output import open_output
from storage.workspace import Workspace
from tests.storage.outputs import collect_garbage, point_to_output, publish_dataset, publish_model, publish_output
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id, compute_file_hashes

KEY = "0123456789abcdef0123"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "work [1]")


def write_old_file(path, content=b"user data"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (0, 0))
    return path


def list_files(workspace):
    return sorted(path for path in Path(workspace.location).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "content", [b"user data", b"[]", b"{}", b'{"renewed": 1.0, "loss": 2}', b'{"format_version": 1}', b"\xff"]
)
def test_user_files_stay(workspace, content):
    names = [
        "checkpoints/100/model.pt",
        "checkpoints/2024/checkpoint.safetensors",
        f"checkpoints/{KEY}/notes.txt",
        f"runs/{uuid.uuid4()}.json",
        f"runs/{uuid.uuid4().hex}.json/events",
        f"runs/gc-{uuid.uuid4().hex}.json",
        "runs/tensorboard/events",
        "runs/mine.json",
        "steps/notes.txt",
        "steps/exp/1/20240101/results.csv",
        "steps/exp/1/20240102/manifest.json",
        f"steps/train/{KEY}/0123abcd/model.safetensors",
        f"steps/train/{KEY}/.glossflow-12345678/notes.txt",
        f"steps/train/{KEY}/published.json",
        "datasets/notes.txt",
    ]
    user_files = sorted(write_old_file(Path(workspace.location, name), content) for name in names)
    publish_dataset(workspace)
    assert len(collect_garbage(workspace, old_models=True)) == 5
    assert list_files(workspace) == user_files


@pytest.mark.parametrize("name", ["notes.txt", ".DS_Store", ".env", ".git/HEAD", "plots/a.png"])
def test_a_directory_with_an_added_file_stays_with_its_earlier_steps(workspace, name):
    added = write_old_file(Path(publish_dataset(workspace).folder, name))
    assert collect_garbage(workspace) == []
    added.unlink()
    if "/" in name:
        assert collect_garbage(workspace) == []
        added.parent.rmdir()
    assert len(collect_garbage(workspace)) == 5


@pytest.mark.parametrize("edit", [bytes.upper, lambda content: content + b"!"])
def test_a_directory_with_an_edited_file_stays(workspace, edit):
    model = publish_model(workspace, publish_dataset(workspace))
    card = Path(model.folder, "README.md")
    card.write_bytes(edit(card.read_bytes()))
    refreshed = publish_model(workspace, publish_dataset(workspace), refresh=True)
    assert [item.path for item in collect_garbage(workspace, old_models=True)] == [
        workspace.get_relative_path(refreshed.folder)
    ]
    assert open_output(model.folder)


@pytest.mark.parametrize("change", [lambda card: card.write_text("# My model"), Path.unlink])
def test_a_changed_model_card_leaves_the_model_loadable_and_cached(workspace, change):
    model = publish_model(workspace, publish_dataset(workspace))
    directory = Path(model.folder)
    released_digest = compute_content_id(
        *(f"{name}:{sha256}" for name, sha256 in compute_file_hashes(directory).items())
    )
    change(directory / "README.md")
    assert open_output(model.folder).digest == model.digest
    assert workspace.find_output(model.manifest.spec).folder == model.folder
    assert compute_digest(directory) == released_digest
    (directory / "model.safetensors").write_text("other weights")
    assert compute_digest(directory) != released_digest
    with pytest.raises(InputError, match="has changed"):
        open_output(model.folder)


@pytest.mark.parametrize("levels_up", [0, 1, 2])
def test_a_model_behind_a_symbolic_link_stays_with_its_dataset(workspace, tmp_path, levels_up):
    dataset = publish_dataset(workspace)
    model = publish_model(workspace, dataset)
    link = [Path(model.folder), *Path(model.folder).parents][levels_up]
    link.symlink_to(link.rename(tmp_path / "disk"))
    publish_dataset(workspace, seed=1)
    assert len(collect_garbage(workspace, old_models=True)) == 5
    assert open_output(model.folder)
    assert open_output(dataset.folder)
    (tmp_path / "disk").rename(tmp_path / "unmounted")
    with pytest.raises(InputError, match="broken symbolic link"):
        find_unused_items(workspace)


def test_a_linked_steps_directory_is_collected(workspace, tmp_path):
    model = publish_model(workspace, publish_dataset(workspace))
    publish_dataset(workspace, seed=1)
    steps = Path(workspace.location, "steps")
    steps.symlink_to(steps.rename(tmp_path / "disk"))
    assert len(collect_garbage(workspace)) == 5
    leases.Lease(workspace, "0" * 32).add_directory(str(Path(model.folder).resolve()))
    assert collect_garbage(workspace, old_models=True) == []
    assert open_output(model.folder)


def test_a_users_copy_of_an_output_stays(workspace):
    dataset = publish_dataset(workspace)
    copy = shutil.copytree(dataset.folder, Path(dataset.folder).with_name("backup"))
    assert [item.path for item in collect_garbage(workspace)] == [workspace.get_relative_path(dataset.folder)]
    assert open_output(str(copy))


@pytest.mark.parametrize("copied_file_count", [0, 1, 2])
def test_the_files_of_a_killed_step_are_removed(workspace, monkeypatch, copied_file_count):
    put_file, targets = LocalFileSystem.put_file, []

    def copy_until_killed(fs, source, target):
        if len(targets) == copied_file_count:
            Path(target).write_bytes(b"trunc")
            raise KeyboardInterrupt
        targets.append(target)
        put_file(fs, source, target)

    monkeypatch.setattr(LocalFileSystem, "put_file", copy_until_killed)
    with pytest.raises(KeyboardInterrupt):
        publish_output(workspace, "train")
    assert [item.what for item in collect_garbage(workspace)] == ["unfinished train"]
    assert not list(Path(workspace.location).glob("steps/*/*"))


def test_only_the_checkpoint_file_of_a_checkpoint_directory_is_removed(workspace):
    model = publish_model(workspace, publish_dataset(workspace))
    root, checkpoint = Path(workspace.location, "checkpoints"), Checkpoint(workspace, model.manifest.spec)
    user_files = [write_old_file(root / key / ".notes") for key in (model.manifest.key, KEY)]
    checkpoint.write(b"weights")
    checkpoint.delete_file()
    assert checkpoint.read() is None
    checkpoint.write(b"weights")
    write_old_file(root / KEY / "checkpoint.safetensors")
    write_old_file(root / KEY / ".glossflow-ab_12345/checkpoint.safetensors")
    workspace.write_file(f"checkpoints/{KEY[::-1]}/checkpoint.safetensors", b"recent")
    assert [item.what for item in collect_garbage(workspace)] == ["checkpoint"] * 2
    remaining = {path for path in root.rglob("*") if path.is_file()}
    assert remaining == {*user_files, root / KEY[::-1] / "checkpoint.safetensors"}


def test_a_refused_deletion_is_not_reported_as_removed(workspace, monkeypatch, run_command):
    dataset, rm_file = publish_dataset(workspace), LocalFileSystem.rm_file

    def refuse_dataset_rows(fs, path):
        if path == f"{dataset.folder}/rows.txt":
            raise PermissionError(errno.EACCES, "Access Denied")
        rm_file(fs, path)

    with monkeypatch.context() as patch:
        patch.setattr(LocalFileSystem, "rm_file", refuse_dataset_rows)
        process = run_command("gc", "--workspace", workspace.location, "--yes", "--json")
    assert process.returncode == 1
    assert re.search(r"1 of 5 items.*rows.txt.*Access Denied", process.stderr)
    removed = json.loads(process.stdout)["removed"]
    assert [path.split("/")[1] for path in removed] == ["align", "clean", "extract", "split"]
    assert [item.what for item in collect_garbage(workspace)] == ["pair"]


def test_a_directory_leased_after_the_listing_stays_until_the_lease_expires(workspace, monkeypatch):
    dataset = publish_dataset(workspace)
    listed_items = find_unused_items(workspace)
    leases.Lease(workspace, "0" * 32).add_directory(dataset.folder)
    assert (len(listed_items), remove_unused_items(workspace, listed_items)) == (5, [])
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0)
    assert len(collect_garbage(workspace)) == 6


def test_a_run_waits_for_gc_before_it_uses_a_directory(workspace):
    order, lease = [], leases.Lease(workspace, "0" * 32)
    run = threading.Thread(target=lambda: lease.add_directory(f"{workspace.location}/steps/a") or order.append("run"))
    with leases.acquire_lease(workspace, f"{leases.GC_PREFIX}{'1' * 32}"):
        run.start()
        time.sleep(0.3)
        order.append("gc")
    run.join()
    assert order == ["gc", "run"]


def test_gc_works_on_a_full_disk(workspace, monkeypatch):
    dataset, fsync = publish_dataset(workspace), os.fsync

    def fsync_unless_full(file):
        if Path(dataset.folder).exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(file)

    monkeypatch.setattr(os, "fsync", fsync_unless_full)
    assert len(collect_garbage(workspace)) == 5
    assert not list(Path(workspace.location).glob("steps/*/*"))


def test_gc_fails_when_a_pointer_is_damaged(workspace):
    point_to_output(workspace, "datasets/topics/latest", publish_dataset(workspace))
    assert collect_garbage(workspace) == []
    os.truncate(f"{workspace.location}/datasets/topics/latest", 9)
    with pytest.raises(InputError, match="damaged"):
        collect_garbage(workspace)
