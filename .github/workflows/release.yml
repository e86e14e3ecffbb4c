# Packs one tarball with the addon for every platform, tries it on each, and for a tag attaches it to a draft release.
name: release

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
  addon:
    strategy:
      matrix:
        # An old Ubuntu, since an addon needs the C library that it was built with, or a later one.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup update stable --no-self-update && rustup default stable
      - run: scripts/build addon
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.os }}
          path: dist/native/*.node
          if-no-files-found: error

  pack:
    needs: addon
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup update stable --no-self-update && rustup default stable
      - run: scripts/build client netcode devtools rooms
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          path: dist/native
          merge-multiple: true
      - run: npm pack --ignore-scripts
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: tickwire-*.tgz
          if-no-files-found: error

  try:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: npx --yes --package ./tickwire-*.tgz tickwire new game
      - run: npm install && npm test && npm run build
        working-directory: game

  install-from-git-on-windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v5
        with:
          path: tickwire
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup update stable --no-self-update && rustup default stable
      - run: |
          npm init --yes
          npm install --allow-git=root --foreground-scripts "git+file:///$(cygpath -m "$PWD")/tickwire#$GITHUB_SHA"
          node --input-type=module --eval 'await (await import("tickwire")).init()'

  release:
    needs: try
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: tarball
      - run: gh release create "$GITHUB_REF_NAME" tickwire-*.tgz --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
