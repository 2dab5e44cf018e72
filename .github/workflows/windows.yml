name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  conformance:
    runs-on: windows-2025
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: 0
      GALLIUM_DRIVER: llvmpipe
    steps:
      - uses: actions/checkout@v4
      - run: cargo build -p upright-conformance
      - name: Install Mesa's software drivers and the validation layer
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: >-
            mingw-w64-ucrt-x86_64-mesa
            mingw-w64-ucrt-x86_64-vulkan-loader
            mingw-w64-ucrt-x86_64-vulkan-validation-layers
      # Vulkan's loader ignores environment variables in an administrator's process.
      - name: Make them the suite's drivers
        id: drivers
        shell: pwsh
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: |
          $root = Join-Path $env:MSYS2 ucrt64
          Copy-Item "$root\bin\*.dll" target\debug
          $manifests = @{ Drivers = 'lvp_icd*.json'; ExplicitLayers = 'VkLayer_khronos_validation.json' }
          foreach ($kind in $manifests.Keys) {
            $file = Get-ChildItem $root -Recurse -Filter $manifests[$kind] | Select-Object -First 1
            reg add "HKLM\SOFTWARE\Khronos\Vulkan\$kind" /v $file.FullName /t REG_DWORD /d 0 /f
          }
      - run: target\debug\upright-conformance --backend vulkan
      - if: ${{ !cancelled() && steps.drivers.outcome == 'success' }}
        run: target\debug\upright-conformance --backend gl
