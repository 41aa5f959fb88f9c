config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
    visibility = ["//visibility:public"],
)
