#!/usr/bin/env bash
# Installs the last commit as a user would, into a new environment, and runs the command line.
#
#   tools/check_install.sh wheel|sdist|git|oldest
#
# wheel   Builds the sdist, builds the wheel from it, audits the wheel and installs it.
# sdist   Has pip install the sdist.
# git     Has pip install from the repository's address.
# oldest  Like wheel, with the oldest allowed version of each dependency; then runs the tests.
#
# For Linux. PYTHON and CC choose the interpreter and the compiler. The files stay in WORK, if set.
set -euo pipefail
route=${1:-}
if [[ ! $route =~ ^(wheel|sdist|git|oldest)$ ]]; then
    echo "usage: $0 wheel|sdist|git|oldest" >&2
    exit 2
fi
repository=$(cd "$(dirname "$0")/.." && pwd)
if [[ -z ${WORK:-} ]]; then
    WORK=$(mktemp -d)
    trap 'rm -rf "$WORK"' EXIT
fi
unset PYTHONPATH SEMVEC_BUILD_ISAS SEMVEC_BOUNDSCHECK SEMVEC_ISA
mkdir -p "$WORK"
cd "$WORK"
git clone --quiet "$repository" source
"${PYTHON:-python3}" -m venv user
inspect=$repository/tools/inspect_install.py

if [[ $route == oldest ]]; then
    user/bin/python "$inspect" oldest source >oldest.txt
    export PIP_CONSTRAINT="${PIP_CONSTRAINT:-} $PWD/oldest.txt"
fi
if [[ $route != git ]]; then
    "${PYTHON:-python3}" -m venv builder
    builder/bin/pip install --quiet auditwheel build patchelf Cython setuptools
fi
case $route in
git) package=git+file://$PWD/source ;;
sdist)
    builder/bin/python -m build --no-isolation --sdist --outdir dist source
    package=$(echo dist/*.tar.gz)
    ;;
*)
    builder/bin/python -m build --no-isolation --outdir dist source
    PATH=$PWD/builder/bin:$PATH auditwheel repair --wheel-dir audited dist/*.whl
    package=$(echo audited/*.whl)
    ;;
esac
user/bin/pip install --verbose "$package"
user/bin/python "$inspect" files source
user/bin/python "$inspect" commands

if [[ $route == oldest ]]; then
    user/bin/pip install --quiet 'pip>=25.1'
    cd source
    ../user/bin/pip install --quiet --group test 'pyarrow<22' # new ones refuse NumPy 1
    find semvec_fast -name '*.py' -delete # so that the tests import the installed package
    ../user/bin/python -m pytest -q
fi
