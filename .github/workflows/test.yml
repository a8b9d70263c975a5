name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  # Ubuntu's kernel and AppArmor policy, with a container of the Debian release whose packages ./dev installs.
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba
      - name: Lint, test and package
        run: >
          docker run --rm --privileged --init -v "$PWD:/cordon" -w /cordon
          -v "$RUNNER_TEMP/micromamba:/usr/local/bin/micromamba" debian:12
          sh -c 'apt-get update && apt-get install -y ca-certificates && cmake/toolchain.sh /opt/tools-16 &&
          export PATH=/opt/tools-16/bin:$PATH && .ci/run && ./dev package'
      - name: Run the smoke test on Ubuntu itself, as an unprivileged user
        run: |
          mkdir "$RUNNER_TEMP/cordon"
          tar -xf build/packages/cordon-*.tar.* -C "$RUNNER_TEMP/cordon" --strip-components 1
          tests/smoke_test.sh "$RUNNER_TEMP/cordon/bin/cordon"

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install packages
        run: grep -v '^#' packages/homebrew | xargs brew install
      - name: Build
        run: |
          cmake --preset release -DCORDON_DEVELOPMENT=ON
          ninja -C build/release all unit_tests
          cmake --install build/release --prefix "$RUNNER_TEMP/cordon"
      - name: Run the smoke test
        run: tests/smoke_test.sh "$RUNNER_TEMP/cordon/bin/cordon"
      - name: Run the unit tests
        if: ${{ !cancelled() }}
        run: ctest --test-dir build/release -L unit --output-on-failure
