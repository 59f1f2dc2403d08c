"""The `fieldgrad` command. It stands apart so that it need not import NumPy."""

import os
import sys


def main() -> None:
    packages = os.path.dirname(os.path.dirname(__file__))
    program = os.path.join(packages, "fieldgrad", "bin", "fieldgrad")
    os.execv(program, ["fieldgrad", *sys.argv[1:]])
