exports_files([
    "bazel.txt",
    "bench.txt",
    "deps.txt",
    "lint.txt",
    "planted.txt",
    "provision.sh",
])
