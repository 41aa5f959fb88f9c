exports_files([
    "deps.txt",
    "lint.txt",
    "provision.sh",
])
