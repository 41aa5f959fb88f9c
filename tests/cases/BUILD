filegroup(
    name = "cases",
    testonly = True,
    srcs = ["manifest.json"] + glob([
        "bugs/**",
        "noalarm/**",
    ]),
    visibility = ["//:internal"],
)
