"""provision.sh, for repository rules."""

visibility("//...")

# The variables that choose its cache folder.
CACHE_VARIABLES = ["ASSAY_CACHE", "HOME", "XDG_CACHE_HOME"]

def provision(ctx, name):
    """Sets up an environment.

    Args:
      ctx: the repository rule's context.
      name: that of the environment's list of packages, less .txt.

    Returns:
      Its folder.
    """
    script = Label(":provision.sh")

    # Reading them makes Bazel run the rule again when they change.
    ctx.read(script)
    ctx.read(Label(":%s.txt" % name))

    ctx.report_progress("Setting up Assay's environment '%s'" % name)
    result = ctx.execute([ctx.path(script), name], timeout = 3600)
    if result.return_code != 0:
        fail("cannot set up Assay's environment '%s':\n%s" % (name, result.stderr))
    return result.stdout.strip()
