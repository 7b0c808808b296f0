"""Saved files that are well-formed zips, with valid checksums, of a changed manifest or array.

`load` must refuse one, or give an object whose every use ends in a result or an exception.
"""

import copy
import io
import json
import zipfile
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np

import semvec_fast as sv
from tests.safety.fuzz.mutation import EDGES, damage, distort
from tests.safety.isolation import CLEAR_ERRORS, attempt
from tests.safety.specimens import SPECIMENS, ask

_NAMES = [name for name in SPECIMENS if name != "WordNet"]  # which holds only a folder's name
_SCALARS = [None, True, False, "", "\0", "apple", "\ud800", 0.0, 0.5, -1.5, 1e-320, 1e39, 1e308]
_SCALARS += [float("nan"), float("inf"), *EDGES]


@cache
def members_of(name):
    with TemporaryDirectory() as folder:
        SPECIMENS[name].make().save(f"{folder}/whole")
        with zipfile.ZipFile(f"{folder}/whole") as archive:
            return {member: archive.read(member) for member in archive.namelist()}


def check(random, folder):
    name = random.choice(_NAMES)
    members = dict(members_of(name))
    manifest = json.loads(members.pop("manifest.json"))
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        changes = [change_manifest, change_array, change_array, change_size]
        random.choice(changes if members else changes[:1])(random, manifest, members)
    path = folder / "changed"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in {"manifest.json": json.dumps(manifest), **members}.items():
            archive.writestr(zipfile.ZipInfo(member), content)
    if random.random() < 0.05:
        path.write_bytes(damage(random, path.read_bytes()))
    options = SPECIMENS[name].load_options | {"mmap": random.random() < 0.5}
    model = attempt(lambda: sv.load(path, **options), CLEAR_ERRORS)
    if model is not None:
        for use in SPECIMENS[name].every_use:
            attempt(lambda use=use: ask(model, use))
        attempt(lambda: model.save(folder / "again"))


def places(node):
    """Each (container, key) under a node. Of a long list, only the ends."""
    if isinstance(node, dict | list):
        for key in (
            node if isinstance(node, dict) else [0, -1] if len(node) > 4 else range(len(node))
        ):
            yield node, key
            yield from places(node[key])


def change_manifest(random, manifest, members):
    everywhere = list(places(manifest))
    container, key = random.choice(everywhere)
    value, (other, other_key) = container[key], random.choice(everywhere)
    choices = [random.choice(_SCALARS), None, copy.deepcopy(other[other_key])]
    if isinstance(value, list):
        choices += [[], value[1:], value + value[:1], value[::-1], [*value, "new"]]
    elif isinstance(value, bool):
        choices += [not value] * 5
    elif isinstance(value, int | float):
        choices += [value + 1, value - 1, -value, *random.choices(_SCALARS, k=3)]
    container[key] = random.choice(choices)
    if isinstance(container, dict) and len(container) > 1 and random.random() < 0.05:
        del container[key]


def change_array(random, manifest, members):
    member = random.choice(list(members))
    members[member] = _rewritten(members[member], lambda array: distort(random, array))


def change_size(random, manifest, members):
    """Resizes every list and axis of one length together, which a check of shapes cannot see."""
    sizes = [size for content in members.values() for size in np.load(io.BytesIO(content)).shape]
    old = random.choice(sizes or [1])
    new = random.choice([0, 1, max(old - 1, 0), old + 1, old + 17])

    def resized(array):
        return np.resize(array, [new if size == old else size for size in array.shape])

    for member, content in members.items():
        members[member] = _rewritten(content, resized)
    for container, key in list(places(manifest)):
        value = container[key]
        if value == old and key not in ("array", "version"):
            container[key] = new
        elif isinstance(value, list) and len(value) == old and {*map(type, value)} == {str}:
            container[key] = [*value, *(f"new{number}" for number in range(new))][:new]


def _rewritten(content, change):
    file = io.BytesIO()
    np.save(file, change(np.load(io.BytesIO(content))))
    return file.getvalue()
