"""provision.sh, for repository rules."""

visibility("//...")

# The variables that choose its cache folder.
CACHE_VARIABLES = ["ASSAY_CACHE", "HOME", "XDG_CACHE_HOME"]

def provision(ctx, name, arguments = [], packages = None):
    """Sets up an environment.

    Args:
      ctx: the repository rule's context.
      name: that of the environment's list of packages, less .txt, or another part that the script knows.
      arguments: what the script takes after the name.
      packages: the list that it is made from, less .txt, if that is not `name`.

    Returns:
      Its folder.
    """
    script = Label(":provision.sh")

    # Reading them makes Bazel run the rule again when they change.
    ctx.read(script)
    ctx.read(Label(":%s.txt" % (packages or name)))

    ctx.report_progress("Setting up Assay's environment '%s'" % name)
    result = ctx.execute([ctx.path(script), name] + arguments, timeout = 3600)
    if result.return_code != 0:
        fail("cannot set up Assay's environment '%s':\n%s" % (name, result.stderr))
    return result.stdout.strip()
