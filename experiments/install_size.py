"""What a plain install weighs: the installed files of every package that it needs, in MB.

Usage: python experiments/install_size.py [PACKAGE...]   # Named ones are counted too.
"""

import sys
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needed(wanted):
    seen, left = set(), [Requirement(name) for name in wanted]
    while left:
        need = left.pop()
        for extra in ("", *need.extras):
            if (key := (canonicalize_name(need.name), extra)) not in seen:
                seen.add(key)
                listed = map(Requirement, distribution(need.name).requires or ())
                left += [r for r in listed if not r.marker or r.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


if __name__ == "__main__":
    sizes = {
        name: sum(file.size or 0 for file in distribution(name).files) / 1e6
        for name in needed(["fairdebate", *sys.argv[1:]])
    }
    print(f"{sum(sizes.values()):.0f} MB in {len(sizes)} packages, without compiled bytecode")
    for name in sorted(sizes, key=sizes.get, reverse=True)[:10]:
        print(f"{sizes[name]:5.0f} {name}")
