exports_files(glob(["**/*.md"]))
