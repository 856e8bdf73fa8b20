# Builds the abi3 wheels and the sdist, and runs the README's example on each. It publishes nothing.
# This workflow has not been run yet: so far only Linux x86-64 has been built and tested.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04, command: build, args: --release --locked }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, command: build, args: --release --locked }
          - { name: macos-x86_64, runner: macos-15-intel, command: build, args: --release --locked }
          - { name: macos-aarch64, runner: macos-15, command: build, args: --release --locked }
          - { name: windows-x86_64, runner: windows-2025, command: build, args: --release --locked }
          - { name: sdist, runner: ubuntu-24.04, command: sdist, args: "" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: ${{ matrix.command }}
          args: ${{ matrix.args }} --out dist
          manylinux: auto
          rust-toolchain: stable
      - name: Install it, and run the README's example
        shell: bash
        run: |
          python -m pip install dist/*
          python -I .ci/check_install.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
