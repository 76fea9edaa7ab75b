name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Test on FSEvents and on polling
        env:
          HDR_TEST_WATCH: all
          # The default is behind a symlink, and too long for the path of a socket.
          TMPDIR: /private/tmp
        run: scripts/test
