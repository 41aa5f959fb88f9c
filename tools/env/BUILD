exports_files([
    "bazel.txt",
    "deps.txt",
    "lint.txt",
    "provision.sh",
])
