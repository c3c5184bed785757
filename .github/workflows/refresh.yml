name: Refresh goldens

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: refresh

jobs:
  # Generators and kernels run only here, where the token cannot write.
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          # Earlier cases restore the old contents of large goldens, for the summary to compare with.
          fetch-depth: 0
          persist-credentials: false
      - run: make refresh refresh-patch REPORTS=reports
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: refresh
          path: reports

  propose:
    needs: refresh
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      GIT_AUTHOR_NAME: github-actions[bot]
      GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      GIT_COMMITTER_NAME: github-actions[bot]
      GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: refresh
          path: reports
      - run: make refresh-propose REPORTS=reports
