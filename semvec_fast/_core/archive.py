"""The saved file: an uncompressed zip of `manifest.json` and aligned `.npy` arrays."""

import json
import math
import struct
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from semvec_fast._core.files import PathLike, replace_file

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_ALIGNMENT = 64
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_ZIP64_FIELD_SIZE = 20


class NewerFormat(ValueError):
    """A file that may be sound, but holds something that this release does not know."""


def write_archive(path: PathLike, content: Any, arrays: list[np.ndarray]) -> None:
    manifest = {"format": "semvec_fast", "version": FORMAT_VERSION, "content": content}
    with replace_file(path, durable=True) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, separators=(",", ":")))
        for number, array in enumerate(arrays):
            entry = zipfile.ZipInfo(f"{number}.npy")
            header = _LOCAL_HEADER.size + len(entry.filename) + _ZIP64_FIELD_SIZE + 4
            padding = -(file.tell() + header) % _ALIGNMENT
            entry.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)  # zipalign's field
            with archive.open(entry, "w", force_zip64=True) as member:
                npy.write_array(member, np.require(array, requirements="C"), (1, 0), False)


class ArchiveReader:
    """Reads an open saved file. Nothing larger than the file itself is ever allocated."""

    def __init__(self, file: BinaryIO, mmap: bool) -> None:
        self._file = file
        self._mmap = mmap
        self._size = Path(file.name).stat().st_size
        self._zip = zipfile.ZipFile(file)
        manifest = json.loads(self._zip.read(self._entry(_MANIFEST)))
        if manifest["format"] != "semvec_fast":
            raise ValueError("another program wrote it")
        if manifest["version"] != FORMAT_VERSION:
            raise NewerFormat(f"format version {manifest['version']}")
        self.content = manifest["content"]

    def array(self, number: int) -> np.ndarray:
        entry = self._entry(f"{number}.npy")
        with self._zip.open(entry) as member:
            npy.read_magic(member)
            shape, fortran_order, dtype = npy.read_array_header_1_0(member)
            start, n_bytes = member.tell(), math.prod(shape) * dtype.itemsize
            if fortran_order or dtype.kind not in "biuf" or start + n_bytes != entry.file_size:
                raise ValueError(f"{entry.filename} is not a plain array of its stated size")
            if self._mmap and n_bytes:
                return self._map(entry, start, dtype, shape)
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)

    def _map(self, entry: zipfile.ZipInfo, start: int, dtype: Any, shape: Any) -> np.ndarray:
        self._file.seek(entry.header_offset)
        variable_part = sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size)))
        offset = entry.header_offset + _LOCAL_HEADER.size + variable_part + start
        mapped = np.memmap(self._file, dtype, "r", offset, shape)
        return mapped if mapped.flags.aligned else np.array(mapped)

    def _entry(self, name: str) -> zipfile.ZipInfo:
        entry = self._zip.getinfo(name)
        if entry.compress_type != zipfile.ZIP_STORED or entry.file_size > self._size:
            raise ValueError(f"{name} is compressed or larger than the file")
        return entry
