workspace(name = "assay")

load("//tools/build:workspace.bzl", "assay_workspace")

assay_workspace()
