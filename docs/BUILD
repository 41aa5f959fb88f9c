exports_files(["writing-tests.md"])
