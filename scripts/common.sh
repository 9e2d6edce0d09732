# shellcheck shell=bash
# Set-up that the scripts share. Sourcing it moves to the top of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Runs a command, and shows the end of its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    tail -n 100 <<<"$output" >&2
    die "failed: $*"
}

# Installs those of these Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu; assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    # One dead third-party source fails the update, and need not stop the install.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# What the release preset needs.
need_build_tools() {
    need_packages gcc libc6-dev cmake ninja-build pkg-config libxxhash-dev libjansson-dev
}

# Clang, with the sanitizers, libFuzzer and the symbolizer for their reports; and cmocka.
need_clang() {
    need_build_tools
    need_packages clang lld llvm libcmocka-dev
    # Up to Ubuntu 22.04 the runtime comes with Clang; since then it has a package for each version.
    compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*.a" >/dev/null ||
        need_packages "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev"
}

# Layout and findings change between releases, so version 14 is used wherever the distribution has it.
need_linters() {
    need_clang
    lint_version=
    if apt-cache show clang-tidy-14 2>/dev/null | grep '^Package:' >/dev/null; then lint_version=-14; fi
    need_packages "clang-format$lint_version" "clang-tidy$lint_version" shellcheck
}

# need_venv NAME REQUIREMENTS: puts those pinned Python packages on PATH, from build/NAME.
need_venv() {
    local venv=$PWD/build/$1
    if ! cmp -s "$2" "$venv/requirements.txt"; then
        need_packages python3 python3-venv ca-certificates
        step "Installing Python packages in build/$1"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check -r "$2"
        cp "$2" "$venv/requirements.txt"
    fi
    PATH=$venv/bin:$PATH
    # The tests start Python many times. It compiles only what they import, once, and leaves nothing among the sources.
    export PYTHONPYCACHEPREFIX=$PWD/build/pycache PYTHONDONTWRITEBYTECODE=
}

need_python() {
    need_venv venv scripts/requirements.txt
}

need_release_tools() {
    need_venv release-venv scripts/release-requirements.txt
}

zig_folder() {
    python -c 'import ziglang; print(ziglang.__path__[0])'
}

# zig_tools TARGET: sets zig_options to the CMake options that compile for it, as in aarch64-linux-musl.
zig_tools() {
    local folder=$PWD/build/zig/$1 zig tool cpu=baseline
    zig=$(zig_folder)/zig
    # Zig forbids 512-bit vectors even in the functions that xxHash chooses at run time, unless it is told.
    if [[ $1 == x86_64-* ]]; then cpu+=+evex512; fi
    mkdir -p "$folder"
    printf '#!/bin/sh\nexec "%s" cc -target %s -mcpu=%s "$@"\n' "$zig" "$1" "$cpu" >"$folder/cc"
    for tool in ar ranlib; do printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" "$tool" >"$folder/$tool"; done
    chmod +x "$folder"/*
    zig_options=(-DCMAKE_C_COMPILER="$folder/cc" -DCMAKE_AR="$folder/ar" -DCMAKE_RANLIB="$folder/ranlib"
        -DCMAKE_LINK_DEPENDS_USE_LINKER=OFF)
    # Zig's runtime lacks the table behind __builtin_cpu_supports.
    if [[ $1 == x86_64-* ]]; then
        zig_options+=(-DCMAKE_C_STANDARD_LIBRARIES="$(x86_64-linux-gnu-gcc -print-libgcc-file-name)")
    fi
}

# build PRESET [OPTION]...: the options are those of `cmake --build`.
build() {
    step "Building build/$1"
    quietly cmake --preset "$1"
    quietly cmake --build --preset "$@"
}
