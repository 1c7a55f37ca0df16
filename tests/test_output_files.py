"""The kit replaces its own files, and never a user's."""

import json
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from toolcall_lab import output_files
from toolcall_lab.errors import LabError
from toolcall_lab.output_files import MANIFEST, Link


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_own_files_are_replaced_and_outdated_ones_removed(folder):
    output_files.write(folder, {"a": "1", "b": b"1", "weights": Link("/nowhere")})
    (folder / "a").chmod(0o600)
    output_files.write(folder, {"a": "2"}, outdated=["a", "b", "weights", "never-written"])
    assert sorted(os.listdir(folder)) == [MANIFEST, "a"]
    assert (folder / "a").read_text() == "2"
    assert (folder / "a").stat().st_mode & 0o777 == 0o600


def test_an_edited_or_foreign_file_stops_the_whole_write(folder):
    output_files.write(folder, {"own": "1", "edited": "1"})
    (folder / "edited").write_text("mine")
    (folder / "foreign").write_text("mine")
    before = contents(folder)
    named = r"edited has been edited.*\n.*foreign exists"
    with pytest.raises(LabError, match=named):
        output_files.write(folder, {"new": "2", "edited": "2", "foreign": "2"}, outdated=["own"])
    with pytest.raises(LabError, match=named):
        output_files.check(folder, ["own", "new", "edited", "foreign"])
    assert contents(folder) == before


def test_outdated_names_spare_the_users_files(folder):
    output_files.write(folder, {"edited": "1"})
    (folder / "edited").write_text("mine")
    (folder / "foreign").write_text("mine")
    output_files.write(folder, {}, outdated=["edited", "foreign"])
    assert (folder / "edited").read_text() == (folder / "foreign").read_text() == "mine"


def test_a_file_with_the_very_content_is_no_obstacle(folder):
    (folder / "a").write_text("1")
    output_files.write_file(folder / "a", "1")
    output_files.write_file(folder / "a", "2")
    assert (folder / "a").read_text() == "2"


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.symlink_to("missing")])
def test_what_is_not_a_file_is_in_the_way(folder, make):
    make(folder / "a")
    with pytest.raises(LabError, match="no record"):
        output_files.write_file(folder / "a", "1")
    assert os.listdir(folder) == ["a"]


def test_nothing_is_written_through_a_link(folder, tmp_path):
    output_files.write(folder, {"hard": "1", "soft": "1"})
    os.link(folder / "hard", tmp_path / "backup")
    (folder / "soft").rename(tmp_path / "moved")
    (folder / "soft").symlink_to(tmp_path / "moved")
    output_files.write_file(folder / "hard", "2")
    with pytest.raises(LabError, match="soft has been edited"):
        output_files.write_file(folder / "soft", "2")
    assert (tmp_path / "backup").read_text() == (tmp_path / "moved").read_text() == "1"


def test_the_manifest_survives_a_copy_with_other_line_endings(folder, tmp_path):
    output_files.write(folder, {"b": "1\n", "a": "1\n", "weights": Link(str(tmp_path))})
    copy = shutil.copytree(folder, tmp_path / "copy", symlinks=True)
    for name in ("a", MANIFEST):
        (copy / name).write_bytes((copy / name).read_bytes().replace(b"\n", b"\r\n"))
    output_files.check(copy, ["a", "b", "weights"])
    manifest = (folder / MANIFEST).read_text()
    assert list(json.loads(manifest)) == ["a", "b", "weights"]
    assert "/" not in manifest


@pytest.mark.parametrize("damage", ["<<<<<<< HEAD", "[]", '{"a": 1}'])
def test_a_damaged_manifest_is_named_and_kept(folder, damage):
    (folder / MANIFEST).write_text(damage)
    with pytest.raises(LabError, match=f"{MANIFEST} should list"):
        output_files.write_file(folder / "a", "1")
    assert contents(folder) == {MANIFEST: damage.encode()}


def test_a_file_in_place_of_the_folder_is_a_clear_error(folder):
    (folder / "a").touch()
    with pytest.raises(LabError, match="Cannot write to the folder"):
        output_files.check(folder / "a", ["b"])


def test_processes_that_share_a_folder_lose_no_record(folder):
    paths = [folder / str(number) for number in range(60)]
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(output_files.write_file, paths, ["1"] * len(paths)))
    assert len(json.loads((folder / MANIFEST).read_text())) == len(paths)
