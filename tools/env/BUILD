exports_files([
    "deps.txt",
    "provision.sh",
])
