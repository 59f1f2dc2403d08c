#!/bin/sh
# Installs a wheel, or whatever else pip takes, into a new environment outside the checkout, and
# runs the README's example and the command there.
# usage: wheel_test.sh PACKAGE
set -eu
source=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet "$1"
cd "$scratch"
# shellcheck disable=SC2016
sed -n '/^```python/,/^```$/{/^```/!p}' "$source/README.md" > example.py
grep -q homogenize example.py
venv/bin/python example.py
venv/bin/fieldgrad run "$source/examples/bracket/problem.toml" --output results
case $1 in *manylinux*)
  # Nothing but the C and C++ runtimes and zlib may come from the system.
  if find venv -path '*/fieldgrad/*' \( -name '*.so' -o -name fieldgrad -type f \) -exec ldd {} + |
    grep '=>' | grep -v -E "=> $scratch|=> venv|lib(c|m|z|dl|rt|pthread|stdc\+\+|gcc_s)\.so"; then exit 1; fi ;;
esac
