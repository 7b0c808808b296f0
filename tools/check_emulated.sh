#!/usr/bin/env bash
# Builds the kernels for a processor that this x86-64 machine is not, and runs their tests.
#
#   tools/check_emulated.sh aarch64|avx512|plain [PYTEST_ARGUMENTS]
#
# aarch64  NEON under qemu. Needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, qemu-user.
# avx512   The AVX-512 branch of simd.h through SIMDe. Needs libsimde-dev and AVX2.
# plain    One lane in standard C, which is what Microsoft's compiler gets.
#
# `python` must have Cython, setuptools and the `test` group, and for aarch64 Debian's version.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${1:-}
work=$PWD/build/$target
python=python

# Debian's arm64 Python and the tests' packages, unpacked under build/. The system is not changed.
fetch_arm64_python() {
    mkdir -p "$work"/apt/{lists,archives}/partial
    local apt=(
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$work/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt"
    )
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends {"$1","lib$1-dev"} libstdc++6
    for package in "$work"/apt/archives/*.deb; do dpkg-deb -x "$package" "$work/root"; done
    python -m compileall -q "$work/root/usr/lib/$1"
    python -m pip install --quiet --target "$work/packages" --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        gensim hypothesis mmh3 pandas polars pyarrow PyStemmer pytest pytest-timeout regex \
        scikit-learn tqdm
    # -0 makes this script sys.executable, so that subprocesses are emulated too.
    cat >"$work/python" <<END
#!/bin/sh
export PYTHONHOME="$work/root/usr" PYTHONPATH="$work/packages"
exec qemu-aarch64 -cpu neoverse-n1 -L "$work/root" -0 "\$0" "$work/root/usr/bin/$1" "\$@"
END
    chmod +x "$work/python"
}

case $target in
aarch64)
    version=$(python -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
    python=$work/python
    [[ -x $python ]] || fetch_arm64_python "$version"
    headers=$work/root/usr/include
    export SEMVEC_BUILD_ISAS=baseline _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so
    export CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared"
    flags="-I$headers/$version -idirafter $headers" lanes=4
    ;;
avx512)
    export SEMVEC_BUILD_ISAS=avx2
    flags="-D__AVX512F__ -Itools/simde -Wno-psabi" lanes=16
    ;;
plain)
    export SEMVEC_BUILD_ISAS=baseline
    flags=-DSEMVEC_PLAIN lanes=1
    ;;
*)
    echo "usage: $0 aarch64|avx512|plain [PYTEST_ARGUMENTS]" >&2
    exit 2
    ;;
esac

CFLAGS="-Wall -DNDEBUG $flags" python setup.py --quiet build --build-lib "$work/lib"
rm -rf "$work/lib/tests"
cp -r tests pyproject.toml "$work/lib"
cd "$work/lib"
"$python" -c "from semvec_fast._kernels.primitives import LANES; assert LANES == $lanes, LANES"
mapfile -t files < <(grep -rl --include='test_*.py' mark.simd tests | sort)
"$python" -m pytest -q -m simd "${files[@]}" "${@:2}"
