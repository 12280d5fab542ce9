name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      # It ends with a short run of scripts/night.
      - run: bash .ci/run
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: target/ci/night/report
