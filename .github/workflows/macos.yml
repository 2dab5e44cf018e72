name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    runs-on: macos-15
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: 0
    steps:
      - uses: actions/checkout@v4
      - run: brew install molten-vk vulkan-loader vulkan-validationlayers
      - id: build
        run: cargo build -p upright-conformance
      # macOS takes DYLD_ variables away from its own shell, so the script sets them.
      - name: Vulkan, through MoltenVK
        run: |
          prefix=$(brew --prefix)
          export DYLD_FALLBACK_LIBRARY_PATH="$prefix/lib"
          export XDG_CONFIG_DIRS="$prefix/etc" XDG_DATA_DIRS="$prefix/share"
          target/debug/upright-conformance --backend vulkan
      - name: GL
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: target/debug/upright-conformance --backend gl
