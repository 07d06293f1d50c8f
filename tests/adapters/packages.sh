# shellcheck shell=bash
# Sourced by the scripts that need the libraries that the adapters are for.

# shellcheck source=tools/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/packages.sh"

# configure_with_adapters BUILD_DIR PREFIX MESON_OPTION...
# Installs what is missing, and configures the checkout. Debian's OpenBLAS and threadpoolctl are
# too old for the hooks, so those two go from conda-forge into PREFIX, an absolute path.
configure_with_adapters() {
  local build_dir=$1 prefix=$2
  shift 2
  require_packages g++ meson ninja-build pkg-config python3 libtbb-dev libeigen3-dev libfftw3-dev

  if [[ ! -f $prefix/lib/pkgconfig/openblas.pc ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "There is no OpenBLAS in $prefix, and no micromamba to install it" >&2
      return 1
    fi
    echo "Installing OpenBLAS and threadpoolctl into $prefix" >&2
    micromamba create -y -q -p "$prefix" -c conda-forge 'openblas>=0.3.28=*pthreads*' \
      'threadpoolctl>=3.2' >&2
  fi

  if [[ -f $build_dir/build.ninja ]]; then set -- --reconfigure "$@"; fi
  meson setup "-Dpkg_config_path=$prefix/lib/pkgconfig" "$@" "$build_dir" \
    "$(dirname "${BASH_SOURCE[0]}")/../.." >&2
}
