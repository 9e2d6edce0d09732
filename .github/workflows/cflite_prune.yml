name: Prune the fuzzing corpus
on:
  schedule:
    - cron: '17 7 * * *' # between two batches
  workflow_dispatch:
permissions: read-all
jobs:
  prune:
    runs-on: ubuntu-latest
    steps:
      # Without a checkout the actions do not see project.yaml, and fall back to Ubuntu 20.04.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: c
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: prune
          fuzz-seconds: 1200
