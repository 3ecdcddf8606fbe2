# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cores=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
# With relative paths, ccache lets scripts/dev/check-install reuse the objects of this checkout.
export CCACHE_BASEDIR=$PWD

announce() {
  printf '\n== %s\n' "$*" >&2
}

# needs JOB...: a line "PACKAGE WHAT IT IS" for each thing that these jobs need.
needs() {
  local job need
  while read -r job need; do
    if [[ " $* " == *" $job "* ]]; then echo "$need"; fi
  done <scripts/packages.txt
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# run_apt WORD...: apt-get, once no other process holds its locks. It can wait for dpkg's by itself,
# but not for those of the package lists and the downloads, and only its message tells of them.
run_apt() {
  local said held waiting=
  until { said=$(as_root env LC_ALL=C DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=5 "$@" 2>&1 >&3); } 3>&1; do
    if ! held=$(grep -m 1 -E 'Could not get lock|is another process using it' <<<"$said"); then
      echo "$said" >&2
      return 1
    fi
    [[ $waiting ]] || echo "Waiting for apt: ${held#E: }" >&2
    waiting=yes
    sleep 1
  done
  [[ -z $said ]] || echo "$said" >&2
}

# install_packages JOB...: a failure is not final, since the user may have them from elsewhere.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=()
  while read -r package _; do
    if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done < <(needs "$@")
  ((${#missing[@]} > 0)) || return 0

  announce "Installing ${missing[*]}"
  run_apt update -qq || echo "Going on with the package lists at hand." >&2
  run_apt install -qq -y --no-install-recommends "${missing[@]}" ||
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
}

# fail_for_lack_of JOB...
fail_for_lack_of() {
  printf '\nCheck that these are installed (with their names on Debian), and run this again:\n' >&2
  needs "$@" | sed 's/^/  /' >&2
  exit 1
}

# python_requirements [EXTRA]...: the dependencies of pyproject.toml, and those of its extras.
python_requirements() {
  .venv/bin/python - "$@" <<'PYTHON'
import sys
try:
    import tomllib
except ImportError:  # Python 3.10
    from pip._vendor import tomli as tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = [project["optional-dependencies"][name] for name in sys.argv[1:]]
print(*sum(extras, project["dependencies"]), sep="\n")
PYTHON
}

# set_up_python [EXTRA]...: .venv, with the requirements and with scripts/ssdtlm importable in place.
set_up_python() {
  install_packages python
  announce "Setting up Python in .venv"
  .venv/bin/python -m pip --version &>/dev/null || python3 -m venv --clear .venv ||
    fail_for_lack_of python
  python_requirements "$@" >.venv/requirements.txt
  .venv/bin/python -m pip install --quiet --disable-pip-version-check -r .venv/requirements.txt
  local packages
  packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$PWD/scripts" >"$packages/ssdtlm.pth"
}

# The preset whose simulator the quickstart and the examples use.
# shellcheck disable=SC2034
users_preset=${SSDTLM_PRESET:-release}

# configure PRESET
configure() {
  local jobs=(build)
  [[ $1 == release || $1 == training ]] || jobs+=(test)
  install_packages "${jobs[@]}"
  announce "Configuring build/$1"
  cmake --preset "$1" --log-level=WARNING >/dev/null || fail_for_lack_of "${jobs[@]}"
}

# Records where typical runs spend their time, by which GCC then optimizes build/release.
train() {
  build training
  local library=build/training/lib/libssdtlm.so done=build/release/trained load words
  [[ $library -nt $done ]] || return 0
  announce "Recording a profile"
  find build/training -name '*.gcda' -delete
  while read -r load; do
    read -ra words <<<"$(sed -E 's/[^ ]+=/--set &/g' <<<"$load")"
    build/training/bin/ssdtlm run "${words[@]}" &>/dev/null
  done < <(grep -v '^#' scripts/training.txt)
  (cd build/training && find . -name '*.gcda' -exec cp --parents -t ../release {} +)
  touch "$done"
}

# build PRESET [OPTION OF cmake --build]...
build() {
  configure "$1"
  if [[ $1 == release && ${SSDTLM_TRAIN:-ON} == ON ]]; then train; fi
  announce "Building build/$1 on $cores cores"
  cmake --build --preset "$@" --parallel "$cores" >&2
}

# run_python_tests PRESET [OPTION OF pytest]...
run_python_tests() {
  set_up_python test
  install_packages pages
  announce "Testing the Python package with build/$1"
  SSDTLM_EXECUTABLE=$PWD/build/$1/bin/ssdtlm .venv/bin/python -m pytest "${@:2}"
}

# run_tests PRESET [OPTION OF ctest]...
run_tests() {
  build "$1"
  announce "Testing build/$1"
  ctest --parallel "$cores" --preset "$@"
}
