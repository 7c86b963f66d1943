# Sourced by the scripts beside it. Creates the environment of environment.yml in build/env, unless
# ONNXFOLD_ENV names another place, and defines `build PRESET [TARGET...]`.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prefix=${ONNXFOLD_ENV:-$root/build/env}

find_conda() {
  command -v micromamba || command -v mamba || command -v conda || {
    echo "onnxfold's dependencies come from conda-forge: install micromamba, mamba or conda." >&2
    echo "To use libraries that you have installed yourself, see docs/building.md." >&2
    exit 2
  }
}

create_environment() {
  local conda
  conda=$(find_conda)
  local verb=create
  [[ -d $prefix/conda-meta ]] && verb=update
  echo "Setting up $prefix" >&2
  if [[ $verb == create ]]; then
    "$conda" env create --yes --quiet --prefix "$prefix" --file "$root/environment.yml" >&2
  else
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
      "$conda" env update --quiet --prefix "$prefix" --file "$root/environment.yml" >&2
  fi
  cp "$root/environment.yml" "$prefix/environment.yml"
}

cmp -s "$root/environment.yml" "$prefix/environment.yml" || create_environment

# Clang compiles this code much faster than GCC.
export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/clang++
export CMAKE_CXX_COMPILER_LAUNCHER=ccache
# Lets ccache keep the objects that use a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros

build() {
  [[ $root/build/$1/build.ninja -nt $root/CMakePresets.json ]] ||
    cmake -S "$root" --preset "$1" --log-level=WARNING >&2
  cmake --build "$root/build/$1" --parallel "${JOBS:-$(getconf _NPROCESSORS_ONLN)}" \
    ${2:+--target "${@:2}"} >&2
}
