name: Tests and installers

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  PYTHONUTF8: "1"

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, python: "3.11" }
          - { system: windows-2025, python: "3.12" }
          - { system: macos-15, python: "3.12" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: python installer/develop.py lint
      - name: Run the tests
        run: python installer/develop.py test
        env:
          # On Windows the offscreen plug-in has no fonts.
          QT_QPA_PLATFORM: ${{ runner.os == 'Windows' && 'windows' || 'offscreen' }}
      - name: Run the whole self-check from source
        run: python installer/develop.py test -q -m slow tests/selfcheck

  installers:
    if: github.ref_type == 'tag' || github.event_name == 'workflow_dispatch'
    needs: tests
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, macos-15, macos-15-intel, ubuntu-22.04]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    env:
      SIGNING: ${{ secrets.MACOS_CERTIFICATE != '' && startsWith(matrix.system, 'macos') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        shell: bash
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'import preflab; print(preflab.__version__)')"
      - if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Load the signing certificate
        if: env.SIGNING == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db"
          password="$(openssl rand -hex 24)"
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" > /dev/null
          security list-keychains -d user -s "$keychain"
          rm "$RUNNER_TEMP/signing.p12"
      - name: Build
        run: python installer/build.py
        env:
          MACOS_SIGNING_IDENTITY: ${{ env.SIGNING == 'true' && secrets.MACOS_SIGNING_IDENTITY || '' }}
          APPLE_ID: ${{ env.SIGNING == 'true' && secrets.APPLE_ID || '' }}
          APPLE_TEAM_ID: ${{ env.SIGNING == 'true' && secrets.APPLE_TEAM_ID || '' }}
          APPLE_PASSWORD: ${{ env.SIGNING == 'true' && secrets.APPLE_PASSWORD || '' }}
      - name: Install it and run its self-check
        run: python installer/check.py
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.system }}
          path: dist/

  release:
    if: github.ref_type == 'tag'
    needs: installers
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum PrefLab-* > SHA256SUMS.txt
          gh release create "$GITHUB_REF_NAME" --draft --title "PrefLab $GITHUB_REF_NAME" --notes "" ./*
