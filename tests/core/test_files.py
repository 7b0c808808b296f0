import os

import pytest

from semvec_fast._core.files import (
    check_writable,
    content_suffix,
    read_bytes,
    replace_file,
    write_bytes,
)


@pytest.mark.parametrize("ending", [".gz", ".BZ2", ".xz"])
def test_compressed_files_come_back_whole_or_with_an_error(tmp_path, ending):
    path, content = tmp_path / f"a.CSV{ending}", bytes(range(256)) * 50
    with write_bytes(path) as file:
        file.write(content)
    with read_bytes(path) as file:
        assert file.read() == content
    assert b"partial" not in path.read_bytes()
    assert content_suffix(path) == ".csv"
    for damaged in (path.read_bytes()[:-20], content):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut short or is not"), read_bytes(path) as file:
            file.read()


def test_replacing_keeps_permissions_and_links(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with replace_file(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_writable_file_in_a_read_only_folder_is_refused_early(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path.resolve())
    with pytest.raises(PermissionError):
        check_writable(tmp_path / "file")
