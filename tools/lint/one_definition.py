"""Fails if two of the given C++ files define a type of the same qualified name.

No compiler or linker says so, and the program then runs one type's inline functions on the other.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# clang-format leaves all three unindented.
OPENING = re.compile(r"namespace ?([\w:]*) \{$")
CLOSING = re.compile(r"\} +// namespace")
TYPE = re.compile(r"(?:struct|class|union|enum|enum class) ([\w:]+)(?: final)?(?: :| \{)")


def types_in(path: Path) -> Iterator[tuple[str, int]]:
    """With their lines, but none of an unnamed namespace."""
    namespaces: list[str] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if opening := OPENING.match(line):
            namespaces.append(opening[1])
        elif CLOSING.match(line):
            namespaces.pop()
        elif (definition := TYPE.match(line)) and namespaces and all(namespaces):
            yield "::".join([*namespaces, definition[1]]), number


def main(paths: list[str]) -> int:
    places: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        for name, number in types_in(Path(path)):
            places[name].append(f"{path}:{number}")
    clashes = {name: found for name, found in places.items() if len(found) > 1}
    for name, found in clashes.items():
        print(f"{name} is defined in {' and '.join(found)}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
