"""The rule behind assay_matrix_test: a script that calls `assay run --bazel-test`."""

visibility("private")

_MODEL_EXTENSIONS = ["onnx", "onnxtxt", "onnxtext", "onnxjson", "txtpb", "textproto"]

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _path(file):
    # The start keeps a name from being taken for a flag or for one of ONNX's suites.
    return "./" + file.short_path

def _case_folder(file):
    """The folder that the file shows to be a case, or None."""
    parts = _path(file).split("/")
    for index in [-1, -2]:
        if parts[index].lower().startswith("test_data_set_"):
            return "/".join(parts[:index])
    if parts[-1].lower() in ["model." + extension for extension in _MODEL_EXTENSIONS]:
        return "/".join(parts[:-1])
    return None

def _cases(files):
    folders = {_case_folder(file): True for file in files if _case_folder(file)}

    # What else a case's folder holds is no case of its own.
    return folders.keys() + [
        _path(file)
        for file in files
        if (file.is_directory or file.extension.lower() in _MODEL_EXTENSIONS) and
           not file.basename.startswith(".") and _path(file).rpartition("/")[0] not in folders
    ]

def _matrix_test_impl(ctx):
    cases = _cases(ctx.files.cases)
    if ctx.attr.cases and not cases:
        fail("cases has no .onnx or .onnxtxt file")
    cases += ctx.attr.onnx_suites + [_path(file) for file in ctx.files.suite]
    if not cases:
        fail("give cases or a suite")
    words = [_path(ctx.executable._assay), "run", "--bazel-test"] + cases
    for flag, values in [
        ("backends", ctx.attr.backends),
        ("opt", [str(level) for level in ctx.attr.opt]),
        ("expect", [_path(file) for file in ctx.files.expect]),
        ("plugins", [_path(file) for file in ctx.files.plugins]),
    ]:
        if values:
            words.append("--%s=%s" % (flag, ",".join(values)))

    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    command = " ".join([_quote(word) for word in words])
    ctx.actions.write(script, "#!/bin/sh\nexec %s \"$@\"\n" % command, is_executable = True)
    targets = [ctx.attr._assay] + ctx.attr.cases + ctx.attr.expect + ctx.attr.plugins + ctx.attr.data
    runfiles = ctx.runfiles(
        files = ctx.files.suite,
        transitive_files = depset(transitive = [target.files for target in targets]),
    ).merge_all([target[DefaultInfo].default_runfiles for target in targets])
    return [DefaultInfo(executable = script, runfiles = runfiles)]

matrix_test = rule(
    implementation = _matrix_test_impl,
    test = True,
    attrs = {
        "backends": attr.string_list(),
        "cases": attr.label_list(allow_files = True),
        "data": attr.label_list(allow_files = True),
        "expect": attr.label_list(allow_files = [".toml"]),
        "onnx_suites": attr.string_list(),
        "opt": attr.int_list(),
        "plugins": attr.label_list(allow_files = [".so"]),
        "suite": attr.label(allow_single_file = [".toml"]),
        "_assay": attr.label(default = Label("//tools/assay"), executable = True, cfg = "target"),
    },
)
