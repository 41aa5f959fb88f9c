workspace(name = "assay")

load("//tools/build:workspace.bzl", "assay_workspace")

assay_workspace()

load("//tools/lint:repository.bzl", "lint_repository")

# Fetched only by --config=tidy.
lint_repository(name = "assay_lint")
