"""Makes sure that `WordNet()` finds the database: `python -m tests.get_wordnet`. Needs no root.

Where there is apt, Debian's wordnet-base is unpacked under this Python's prefix, or else under
~/.local. Elsewhere NLTK downloads its copy.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from semvec_fast.senses.database import find_database


def unpack_debian_package(prefix):
    with TemporaryDirectory() as folder:
        Path(folder, "lists/partial").mkdir(parents=True)
        # With package lists of its own, apt-get runs for any user.
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=False)  # one unreachable source need not matter
        subprocess.run([*apt, "download", "wordnet-base"], cwd=folder, check=True)
        subprocess.run(
            ["dpkg-deb", "-x", *Path(folder).glob("*.deb"), f"{folder}/root"], check=True
        )
        shutil.copytree(f"{folder}/root/usr/share/wordnet", prefix / "share/wordnet")


def get_wordnet():
    with suppress(FileNotFoundError):
        return find_database(None)
    if shutil.which("apt-get"):
        own_prefix = os.access(sys.prefix, os.W_OK)
        unpack_debian_package(Path(sys.prefix) if own_prefix else Path.home() / ".local")
    else:
        subprocess.run([sys.executable, "-m", "nltk.downloader", "-q", "wordnet"], check=True)
    return find_database(None)


if __name__ == "__main__":
    print(f"WordNet is in {get_wordnet()}")
