"""Compiles several sources as one, so that their headers are parsed and instantiated once."""

visibility("//...")

JoinedInfo = provider(doc = "The sources that a joined file stands for.", fields = ["sources"])

_JOIN = """out=$1; shift
for source; do echo "#line 1 \\"$source\\""; cat "$source"; done > "$out"
"""

def _joined_sources_impl(ctx):
    sources = ctx.files.srcs
    count = (len(sources) + ctx.attr.most - 1) // ctx.attr.most
    outputs = []
    for part in range(count):
        output = ctx.actions.declare_file("%s_%d.cc" % (ctx.label.name, part))
        inputs = sources[part * len(sources) // count:(part + 1) * len(sources) // count]
        ctx.actions.run_shell(
            command = _JOIN,
            arguments = [file.path for file in [output] + inputs],
            inputs = inputs,
            outputs = [output],
            mnemonic = "JoinSources",
        )
        outputs.append(output)
    return [DefaultInfo(files = depset(outputs)), JoinedInfo(sources = sources)]

joined_sources = rule(
    implementation = _joined_sources_impl,
    attrs = {
        "most": attr.int(doc = "How many go into one file.", default = 12),
        "srcs": attr.label_list(allow_files = [".cc"]),
    },
)
