name: release
on: workflow_dispatch
permissions: {}
concurrency: release
jobs:
  # The dependencies' code runs only in this job, which can neither push nor publish.
  build:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - name: Install the native SQLite module, which the tests need
        run: npm rebuild better-sqlite3
      - name: Build and test
        run: npm test
      # In an archive, since an artifact does not keep files' modes.
      - run: tar -cf "$RUNNER_TEMP/dist.tar" dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: ${{ runner.temp }}/dist.tar
          overwrite: true

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          # With every tag, to see what is already released.
          fetch-depth: 0
          token: ${{ secrets.RELEASE_TOKEN || github.token }}
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: ${{ runner.temp }}
      - run: tar -xf "$RUNNER_TEMP/dist.tar" dist
      - name: Push the tags and publish the package
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          node scripts/release.ts --publish
