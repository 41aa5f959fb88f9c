# Each layer may use only the layers before it. docs/architecture.md describes them.
LAYERS = [
    "base",
    "graph",
    "extension",
    "cases",
    "matrix",
    "engine",
    "results",
    "workflows",
    "kit",
]

# Plugins and backends need nothing beyond the ABI's layer, and the kit for their matchers.
FOR_PLUGINS = [
    "base",
    "graph",
    "extension",
    "kit",
]

[
    package_group(
        name = layer + "_users",
        packages = ["//platform/%s/..." % user for user in LAYERS[place:]] + [
            "//",
            "//tests/...",
            "//tools/...",
        ] + ([
            "//backends/...",
            "//examples/...",
            "//plugins/...",
        ] if layer in FOR_PLUGINS else []),
    )
    for place, layer in enumerate(LAYERS)
]
