# Builds the wheels and the sdist, and tests each on its own platform. It publishes nothing.
# actionlint checks this workflow, but it has not been run yet.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: manylinux-x86_64, runner: ubuntu-24.04, build: make wheel-x86_64-gnu }
          - { name: manylinux-aarch64, runner: ubuntu-24.04-arm, build: make wheel-aarch64-gnu }
          - { name: musllinux-x86_64, runner: ubuntu-24.04, build: make wheel-x86_64-musl }
          - { name: musllinux-aarch64, runner: ubuntu-24.04-arm, build: make wheel-aarch64-musl }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: macos-aarch64, runner: macos-15 }
          - { name: windows-x86_64, runner: windows-2025 }
          - { name: sdist, runner: ubuntu-24.04, build: pipx run maturin sdist --out dist }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build
        run: ${{ matrix.build || 'pipx run maturin build --release --locked --out dist' }}
      - name: Run the README's example, and the quick tests
        if: ${{ !startsWith(matrix.name, 'musllinux') }}
        run: |
          python -m pip install --upgrade pip
          python -m pip install dist/*
          python -I .ci/check_install.py
          python -m pip install pandas polars pyarrow pytest statsmodels
          python -m pytest tests/python/test_{classifier,fixtures,frames,metrics,scikit_learn}.py
      - name: Check that a seed gives the same model as on Linux
        if: runner.os != 'Linux'
        run: cargo test --locked --test portable
      # PyPI has no scikit-learn for musl, so Alpine's own is used.
      - name: Run the README's example on Alpine
        if: startsWith(matrix.name, 'musllinux')
        run: |
          docker run --rm --volume "$PWD:/checkout:ro" alpine:edge sh -ec '
            apk add py3-pip py3-scikit-learn
            python3 -m venv --system-site-packages /venv
            /venv/bin/pip install /checkout/dist/*
            /venv/bin/python -I /checkout/.ci/check_install.py'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
