"""The sanitized build's `sitecustomize`: an error that a kernel cannot raise ends the process.

When a bounds check fails in a `noexcept` function, Cython prints the error and carries on.
"""

import os
import sys


def report_and_abort(unraisable):
    # Cython gives the function's name as the object.
    if not isinstance(unraisable.object, str):
        return sys.__unraisablehook__(unraisable)
    path = f"{os.environ['SEMVEC_SANITIZER_REPORTS']}/index.{os.getpid()}"
    with open(path, "w") as report:  # noqa: PTH123 (imports nothing into every process)
        print(f"{unraisable.exc_value!r} in {unraisable.object}", file=report)
    os.abort()


sys.unraisablehook = report_and_abort
