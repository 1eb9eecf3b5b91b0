name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test-and-package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The oldest Node that the command supports. npm's scripts run on the Node 24 that `npm ci` installs.
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ runner.os == 'Linux' && 20 || 24 }}
          cache: npm
      - run: npm ci
      # Failing here keeps the stand-by runtime out of the installers.
      - name: Download the official Electron
        id: electron
        run: node_modules/.bin/node node_modules/electron/install.js
        shell: bash
      # The tests install these themselves only as root.
      - name: Install bubblewrap and a keyring
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y --no-install-recommends bubblewrap dbus gnome-keyring
      - name: Let Chromium and bubblewrap start their sandboxes
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test
      - name: Test the shell under Windows PowerShell 5.1 too
        if: runner.os == 'Windows'
        run: |
          $env:PATH = ($env:PATH -split ';' -notmatch 'PowerShell\\7') -join ';'
          npm run test:core -- test/windows
      - if: runner.os == 'Linux'
        run: |
          npm run test:powershell -- "$(command -v pwsh)"
          npm run test:install
      - id: package
        if: ${{ !cancelled() && steps.electron.outcome == 'success' }}
        run: npm run package
      - if: ${{ !cancelled() && steps.package.outcome == 'success' }}
        uses: actions/upload-artifact@v5
        with:
          name: belay-${{ runner.os }}-${{ runner.arch }}
          path: release/Belay-*
          if-no-files-found: error
