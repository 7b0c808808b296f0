"""Runs the fuzzers for a given CPU time, and prints the seed of each case that fails."""

import argparse
import secrets
import sys

from tests.safety.fuzz import TARGETS, checker
from tests.safety.isolation import failures


def fuzz(target, first_seed, seconds):
    """Tells whether every case passed. Of faults that end in the same place, one is shown."""
    found, shown = failures(checker(target), range(first_seed, 2**62), seconds), set()
    while True:
        try:
            seed, fault = next(found)
        except StopIteration as end:
            print(f"{target}: {end.value:,} cases from seed {first_seed}, {len(shown)} faults")
            return not shown
        place = fault.rpartition('File "')[2].partition("\n")[0] if "File" in fault else seed
        if place not in shown:
            shown.add(place)
            print(f"{target} --seed {seed}: {fault}", flush=True)


parser = argparse.ArgumentParser("python -m tests.safety.fuzz", description=__doc__)
parser.add_argument("targets", nargs="*", default=TARGETS, help=f"any of {', '.join(TARGETS)}")
parser.add_argument("--seconds", type=float, default=600, help="CPU time for each target")
parser.add_argument("--seed", type=int, help="run only this case, in this process")
options = parser.parse_args()
if options.seed is not None:
    checker(options.targets[0])(options.seed)
else:
    passed = [
        fuzz(target, secrets.randbelow(10**12), options.seconds) for target in options.targets
    ]
    sys.exit(not all(passed))
