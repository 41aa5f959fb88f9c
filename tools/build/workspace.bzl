"""Public: the WORKSPACE macro that provides Assay's libraries, here and in other workspaces."""

load(":deps_repository.bzl", "deps_repository")

# buildifier: disable=unnamed-macro
def assay_workspace():
    """Defines @assay_deps, installing its libraries into the user's cache at first use."""
    deps_repository(name = "assay_deps")
