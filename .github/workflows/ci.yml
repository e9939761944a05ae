# Tests every change, and builds the wheels. It publishes nothing: they are kept with the run.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      options: --init --shm-size=2g # Tests leave orphans to be reaped, and start a browser.
    steps:
      - name: Install git, so that the checkout is a repository
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  wheels:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag envrack-wheel-builder tools/wheel
      - run: pipx run cibuildwheel==4.4.0 --output-dir dist
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ runner.arch }}
          path: dist/*.whl
          if-no-files-found: error
          retention-days: 14
