name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Everything: lint, types, browsers, both lines of Datasette and Spark.
  full:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  # An install with no compiler, and the tests that need no other program.
  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: 'python -m pip install --only-binary :all: --editable ".[test]"'
      # With CI set, a test whose program is missing fails instead of being skipped.
      - run: python -m pytest --numprocesses auto --ignore tests/browser
        env:
          CI: ""
