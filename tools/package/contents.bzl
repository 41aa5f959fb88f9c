"""Sorts Assay's modules into those that libassay.so holds and those that ship as sources."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")

_ModulesInfo = provider(doc = "A library, and those of ours that it depends on.", fields = ["modules"])

def _is_ours(target):
    return target.label.workspace_name == Label("//:BUILD").workspace_name

def _modules_impl(target, ctx):
    if not _is_ours(target):
        return [_ModulesInfo(modules = depset())]
    attributes = ctx.rule.attr
    others = attributes.deps + attributes.implementation_deps
    external = [other[CcInfo].linking_context for other in others if not _is_ours(other)]
    module = struct(
        label = target.label,
        as_source = "ships_as_source" in attributes.tags,
        always = attributes.alwayslink,
        sources = tuple([file for file in ctx.rule.files.srcs if file.extension == "cc"]),
        headers = tuple(ctx.rule.files.hdrs),
        objects = tuple(target[OutputGroupInfo].compilation_outputs.to_list()),
        libraries = depset(transitive = [context.linker_inputs for context in external]),
    )
    below = [other[_ModulesInfo].modules for other in others]
    return [_ModulesInfo(modules = depset([module], transitive = below))]

_modules = aspect(implementation = _modules_impl, attr_aspects = ["deps", "implementation_deps"])

def _modules_of(targets):
    return depset(transitive = [target[_ModulesInfo].modules for target in targets]).to_list()

def _library_objects_impl(ctx):
    modules = [module for module in _modules_of(ctx.attr.modules) if not module.as_source]
    libraries = depset(transitive = [module.libraries for module in modules])
    return [
        DefaultInfo(files = depset([file for module in modules for file in module.objects])),
        CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = libraries)),
    ]

library_objects = rule(
    doc = """Some modules and all below them, less those that ship as sources.

    In srcs it gives their object files, and in deps the other libraries that they need.""",
    implementation = _library_objects_impl,
    attrs = {"modules": attr.label_list(aspects = [_modules])},
)

def _manifest_impl(ctx):
    files = ctx.attr.program[DefaultInfo].default_runfiles.files.to_list()
    folder = ctx.executable.program.short_path.rpartition("/")[0] + "/"
    program = {file.short_path.removeprefix(folder): file.path for file in files}

    # A module belongs to the first part that needs it.
    parts = {}
    headers = []
    seen = {}
    for target, part in ctx.attr.parts.items():
        for module in _modules_of([target]):
            if module.label in seen:
                continue
            seen[module.label] = True
            headers.extend(module.headers)
            if module.as_source:
                files.extend(module.sources)
                place = part + ("/always" if module.always else "")
                parts.setdefault(place, []).extend([file.path for file in module.sources])

    manifest = ctx.actions.declare_file(ctx.label.name + ".json")
    ctx.actions.write(manifest, json.encode_indent({
        "headers": {file.short_path: file.path for file in headers},
        "library": ctx.file.library.path,
        "program": program,
        "sources": parts,
    }))
    return [DefaultInfo(files = depset([manifest, ctx.file.library] + files + headers))]

manifest = rule(
    doc = "Builds what goes into the archive, and lists it for package.py.",
    implementation = _manifest_impl,
    attrs = {
        "library": attr.label(allow_single_file = True),
        "parts": attr.label_keyed_string_dict(
            doc = "Modules, each with the folder for the sources that it needs.",
            aspects = [_modules],
        ),
        "program": attr.label(executable = True, cfg = "target"),
    },
)
