import pytest

from semvec_fast._core.files import content_suffix, read_bytes, replace_file, write_bytes


@pytest.mark.parametrize("ending", [".gz", ".BZ2", ".xz"])
def test_compressed_files_come_back_whole_or_with_an_error(tmp_path, ending):
    path, content = tmp_path / f"a.CSV{ending}", bytes(range(256)) * 50
    with write_bytes(path) as file:
        file.write(content)
    with read_bytes(path) as file:
        assert file.read() == content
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
