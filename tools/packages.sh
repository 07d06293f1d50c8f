# shellcheck shell=bash
# Sourced by the scripts that must work on a fresh machine.

# require_packages PKG...
# On Debian and Ubuntu, installs those of the packages that are missing and says which; it fails if
# it cannot. Elsewhere it lists them and succeeds, leaving the build to say what is really absent.
require_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalent of these Debian packages: $*" >&2
    return 0
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null) != *'ok installed'* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return 0; fi

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi

  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || true
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2; then
    echo "Could not install ${missing[*]}" >&2
    return 1
  fi
}
