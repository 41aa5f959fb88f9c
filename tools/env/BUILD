exports_files([
    "bazel.txt",
    "bench.txt",
    "deps.txt",
    "lint.txt",
    "provision.sh",
])
