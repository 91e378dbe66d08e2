name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          args: --release --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Build the program
        run: cargo build --release --locked --bin isophone --target-dir program
      - name: Try both outside the checkout
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          "$GITHUB_WORKSPACE/program/release/isophone" demo
          python -m isophone analyze isophone-demo/corpus
      - name: Pack the program
        env:
          NAME: isophone-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          mkdir -p "packed/$NAME" "$RUNNER_TEMP/archive"
          find program/release -maxdepth 1 \( -name isophone -o -name isophone.exe \) -exec cp {} "packed/$NAME" \;
          cp README.md LICENSE-* docs/credits.md crates/isophone/models/*.LICENSE "packed/$NAME"
          cp dist/*.whl "$RUNNER_TEMP/archive"
          format=$([ "$RUNNER_OS" = Windows ] && echo zip || echo gztar)
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "$RUNNER_TEMP/archive/$NAME" "$format" packed
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ runner.temp }}/archive

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
