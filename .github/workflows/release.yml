name: release
on: workflow_dispatch
permissions: {}
concurrency: release
jobs:
  release:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      # All the tags are needed, and no credentials are left where the build's tools could read them.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - run: npm test
      - name: Make the release commit and its tags
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          npm run -s release > "$RUNNER_TEMP/refs"
      - name: Push the tags
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          xargs git push --atomic origin < "$RUNNER_TEMP/refs"
