name: Linux

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    name: cargo xtask ${{ matrix.command }}
    strategy:
      fail-fast: false
      matrix:
        command: [test, platforms]
    runs-on: ubuntu-24.04
    # The expected skips are those of Debian 12's drivers.
    container:
      image: rust:1.95-bookworm
      options: --shm-size=1g
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: 0
    steps:
      - uses: actions/checkout@v4
      - name: Install micromamba, which brings deno and actionlint
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: cargo xtask ${{ matrix.command }}
