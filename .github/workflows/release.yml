# Pushing a tag vX.Y.Z drafts a release with the source archive and a wheel for each platform.
# A run by hand builds and tries the same files, and releases nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install build && python -m build --sdist
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/hdrd-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: dist/*.tar.gz
          if-no-files-found: error

  wheel:
    needs: archive
    strategy:
      fail-fast: false
      matrix:
        # The targets are those of hdr_client/build.py. Each wheel is tried on the machine that it is for.
        include:
          - { target: x86_64-linux-musl, runner: ubuntu-latest }
          - { target: aarch64-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-macos.11.0, runner: macos-15-intel }
          - { target: aarch64-macos.11.0, runner: macos-latest }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v5
        with:
          name: archive
      - name: Build from the archive
        env:
          HDR_TARGET: ${{ matrix.target }}
        run: python -m pip wheel --no-deps --wheel-dir dist hdrd-*.tar.gz
      - name: Install it and run the demo
        run: |
          python -m venv venv
          venv/bin/python -m pip install dist/*.whl
          venv/bin/hdr demo
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: wheel
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
