exports_files([
    "device-stubs.md",
    "writing-tests.md",
])
