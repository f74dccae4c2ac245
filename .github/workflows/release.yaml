# A tag such as v0.1.0 makes a draft release: an archive for each platform, and the krew manifest.
name: release

on:
  push:
    tags: ["v*"]

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04}
          - {platform: linux-arm64, target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm}
          - {platform: darwin-amd64, target: x86_64-apple-darwin, runner: macos-latest}
          - {platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-latest}
          - {platform: windows-amd64, target: x86_64-pc-windows-msvc, runner: windows-latest}
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          rustup update stable
          rustup target add "$TARGET"
      - name: Check the tag against the package's version
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo build --profile dist --locked --target "$TARGET"
      - name: Pack
        run: |
          program=podfit
          if [[ "$PLATFORM" == windows-* ]]; then program=podfit.exe; fi
          tar -czf "podfit-$PLATFORM.tar.gz" LICENSE README.md -C "target/$TARGET/dist" "$program"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: podfit-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: packaging/krew-manifest "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist > dist/podfit.yaml
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
