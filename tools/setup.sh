# shellcheck shell=bash
# What the commands in tools/dev/ share: installing what is missing, and building.

VENV=${ENVRACK_VENV:-$PWD/.venv}

# need_packages GROUP...: installs the Debian packages that tools/packages/GROUP.txt lists.
need_packages() {
  local group package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so the packages in tools/packages/ are yours to install." >&2
    return
  fi
  for group in "$@"; do
    while read -r package; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
        missing+=("$package")
    done < <(grep -v -e '^#' -e '^$' "tools/packages/$group.txt")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_python GROUP...: installs tools/requirements/GROUP.txt into the virtual environment, and
# puts that environment first on the PATH.
need_python() {
  local group
  need_packages python
  [[ -x $VENV/bin/pip ]] || python3 -m venv "$VENV"
  for group in "$@"; do
    cmp -s "tools/requirements/$group.txt" "$VENV/installed-$group.txt" && continue
    "$VENV/bin/pip" install --quiet --disable-pip-version-check -r "tools/requirements/$group.txt"
    cp "tools/requirements/$group.txt" "$VENV/installed-$group.txt"
  done
  export PATH=$VENV/bin:$PATH
}

# build PRESET [TARGET...]: builds, after installing what the tests need unless it has none.
build() {
  local preset=$1
  shift
  [[ $preset == release || $preset == demo ]] || need_packages build optional test
  mkdir -p build
  {
    flock 9 # Two commands may ask for one build at once.
    cmake --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build --preset "$preset" --parallel "$(nproc)" ${1:+--target "$@"}
  } 9>"build/$preset.lock"
}

# build_for_tests PRESET [GROUP...]: builds, and meanwhile installs the Python packages of the
# tests and of each GROUP.
build_for_tests() {
  local preset=$1
  shift
  need_python python # The build itself needs these.
  need_python test serve "$@" >&2 | build "$preset" # A pipe runs both, and fails if either does.
}
