# Prints those of its arguments that this Python lacks, and imports none of them.
# The first lists further folders to look in. "import NAME" asks for a module.
import sys

del sys.path[0]

import importlib.metadata
import importlib.util
import os
import re

# Only these can judge versions and markers. Without them the name decides.
try:
    from packaging.requirements import Requirement
except ImportError:
    try:
        from pip._vendor.packaging.requirements import Requirement
    except ImportError:
        Requirement = None


def has(text):
    if text.startswith("import "):
        name = text.split()[1]
        # The standard library has modules that only other systems can load.
        return name in getattr(sys, "stdlib_module_names", ()) or importlib.util.find_spec(name) is not None
    try:
        wanted = Requirement(text) if Requirement else None
    except ValueError:
        wanted = None
    if wanted and wanted.marker and not wanted.marker.evaluate():
        return True
    try:
        version = importlib.metadata.version(re.match(r"[\w.-]+", text).group())
    except importlib.metadata.PackageNotFoundError:
        return False
    return not wanted or wanted.specifier.contains(version, prereleases=True)


sys.path += filter(None, sys.argv[1].split(os.pathsep))
for text in sys.argv[2:]:
    if not has(text):
        print(text)
