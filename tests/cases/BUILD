filegroup(
    name = "cases",
    testonly = True,
    srcs = ["manifest.json"] + glob([
        "bugs/**",
        "noalarm/**",
    ]),
    visibility = ["//:outside_platform"],
)
