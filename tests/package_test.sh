#!/bin/sh
# usage: package_test.sh CMAKE SOURCE BUILD
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$1" --install "$3" --prefix "$scratch/first"
mv "$scratch/first" "$scratch/moved"
"$scratch/moved/bin/fieldgrad" --version
cp -r "$2/examples/cpp" "$scratch/project"
cd "$scratch"
"$1" -S project -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved" -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
"$1" --build build
for example in project/*.cpp; do "build/$(basename "$example" .cpp)"; done
test -s cantilever.png
