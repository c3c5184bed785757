name: goldbin

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install a software Vulkan driver
        run: sudo apt-get update && sudo apt-get install --yes mesa-vulkan-drivers
      - name: Install goldbin
        env:
          GOLDBIN_GIT: ${{ vars.GOLDBIN_GIT }}
        run: cargo install --locked --git "${GOLDBIN_GIT:?set this repository variable to the git URL of goldbin}" goldbin
      - run: goldbin gen --locked
      - run: goldbin check --sanitize --html report.html --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: goldbin-reports
          path: |
            report.html
            junit.xml
