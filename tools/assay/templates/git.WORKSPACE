load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

# For builds that repeat, name a commit in place of the branch.
git_repository(
    name = "assay",
    branch = "main",
    remote = "my_source",
)

load("@assay//tools/build:workspace.bzl", "assay_workspace")

assay_workspace()
