local_repository(
    name = "assay",
    path = "my_source",
)

load("@assay//tools/build:workspace.bzl", "assay_workspace")

assay_workspace()
