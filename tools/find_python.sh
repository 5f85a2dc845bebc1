#!/bin/sh
# Print the path of a Python of the version in .python-version: the one given as $1, one on PATH, or one from uv.
wanted=$(cat .python-version)

print_if_wanted() {
    "$1" -c "import sys; assert '%d.%d' % sys.version_info[:2] == '$wanted'; print(sys.executable)" 2>/dev/null
}

for python in "$1" "python$wanted" python3 python; do
    print_if_wanted "$python" && exit
done

uv=$(command -v uv)
if [ -z "$uv" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    # Away from .python-version, which would have pyenv's shims look for the very Python that is missing.
    (cd "$scratch" && "$1" -m venv . && bin/pip install uv) >/dev/null 2>&1
    uv=$scratch/bin/uv
fi
"$uv" python install --no-bin "$wanted" >/dev/null 2>&1
print_if_wanted "$("$uv" python find --system "$wanted" 2>/dev/null)" && exit

echo "Python $wanted was not found: install it from python.org, or install micromamba, and run make again." >&2
exit 1
