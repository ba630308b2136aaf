# Copy this to .github/workflows/, and set the repository variable QVALIDATE to where pip finds
# qvalidate: a path in your repository (./tools/qvalidate) or a git URL (git+https://...).
name: Nightly kernel validation

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  actions: read # to fetch the last night's results

concurrency: nightly-kernels

defaults:
  run:
    shell: bash

env:
  QVALIDATE: ${{ vars.QVALIDATE }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "${QVALIDATE:?set the repository variable QVALIDATE}"
      # Build your kernels here.
      - name: Run one shard
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # The run's id is new each night, and the same in every shard and in a re-run.
        # Status 1 means failing cases, which the report judges against the last night.
        run: |
          qvalidate run --config configs/nightly.yaml --seed "run-$GITHUB_RUN_ID" \
            --shard "$SHARD/$SHARDS" --json "reports/shard-$SHARD.json" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: |
            reports/shard-*.json
            reports/failures
          overwrite: true
          retention-days: 7

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "${QVALIDATE:?set the repository variable QVALIDATE}"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: reports
          merge-multiple: true
      - name: Fetch the last night
        env:
          GH_TOKEN: ${{ github.token }}
        # The newest earlier run of this branch that got as far as a report, whether red or green.
        run: |
          runs=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" \
            --status completed --limit 10 --json databaseId --jq '.[].databaseId')
          for id in $runs; do
            gh run download "$id" --name nightly-report --dir last && break
          done || true
      - name: Merge and compare
        run: |
          baseline=()
          if [ -f last/nightly.json ]; then baseline=(--baseline last/nightly.json); fi
          qvalidate report reports/shard-*.json --config configs/nightly.yaml "${baseline[@]}"
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('reports/nightly.json') != '' }}
        with:
          name: nightly-report
          path: |
            reports
            !reports/shard-*.json
          overwrite: true
