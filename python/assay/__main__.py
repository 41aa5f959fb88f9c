"""The `assay` command of the wheel."""

import os
import signal
import sys

from assay import program


def main() -> None:
    # Python ignores these two, and a program inherits that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(program.path(), [program.name(), *sys.argv[1:]], program.environment())


if __name__ == "__main__":
    main()
