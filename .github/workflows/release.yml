name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: |
          rustup target add "$TARGET"
          python -m pip install -r .ci/release-requirements.txt
          .ci/release "$TARGET" dist
        env:
          TARGET: ${{ matrix.target }}
      - name: The wheel loads, by its own account
        uses: ./
        if: matrix.target != 'x86_64-apple-darwin'
        with:
          package: buildwhy
          check: dist/*.whl
        env:
          PIP_NO_INDEX: "1"
          PIP_FIND_LINKS: dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: ${{ runner.temp }}/dist
          merge-multiple: true
      - name: The tag is the crate's version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: cargo publish --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
      - run: |
          gh release create "$GITHUB_REF_NAME" --generate-notes "$RUNNER_TEMP"/dist/*
          mkdir wheels && cp "$RUNNER_TEMP"/dist/*.whl wheels
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
