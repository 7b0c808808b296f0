"""Seeded structural fuzzers. Each target's `check(random, folder)` makes one input and tries it."""

from contextlib import chdir
from importlib import import_module
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

TARGETS = ["tokenizer", "text_files", "vector_files", "saved_models", "wordnet"]


def checker(target):
    """A function that runs the case of one seed."""
    check = import_module(f"{__name__}.{target}").check

    def run(seed):
        with TemporaryDirectory() as folder, chdir(folder):
            check(Random(seed), Path(folder))

    return run
