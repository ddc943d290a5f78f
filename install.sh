#!/bin/sh
# Usage: ./install.sh [CHECKOUT | WHEEL | GIT URL]     By default, the checkout that holds this file.
# Installs Limpet in ~/.local/lib/limpet, links it as ~/.local/bin/limpet, and opens the first-run wizard.
set -eu

fail() { echo "install.sh: $1" >&2; exit 1; }
is_recent() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; }

# pip would look a bare name up on its index, where it is not this project. So it gets a URL or a whole path.
source=${1:-$(dirname "$0")}
case $source in
  git+*://* | *://*.whl | *://*.tar.gz) ;;
  *://*) source=git+$source ;;
  *)
    [ -f "$source" ] || [ -f "$source/src/limpet/__main__.py" ] || fail "$source is no Limpet checkout, wheel or git URL."
    case $source in /*) ;; *) source=$PWD/$source ;; esac
    ;;
esac

for python in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 ""; do
  is_recent "$python" && break
done
[ -n "$python" ] || fail "Limpet needs Python 3.11 or newer. Install it, or name it: PYTHON=/path/to/python $0"

environment=$HOME/.local/lib/limpet
bin=$HOME/.local/bin
echo "Installing Limpet in $environment. This takes a minute or two." >&2
"$environment/bin/python" -m pip --version > /dev/null 2>&1 || "$python" -m venv --clear "$environment" ||
  fail "Python cannot make a virtual environment. On Debian and Ubuntu, install python3-venv."
install() { "$environment/bin/python" -I -m pip install --quiet --disable-pip-version-check "$@" || fail "pip failed."; }
# Limpet goes first, since it holds the list of the versions that it was tested with.
install --force-reinstall --no-deps "$source"
install --constraint "$("$environment/bin/python" -I -c 'import limpet; print(limpet.__path__[0])')/constraints.txt" "$source"

mkdir -p "$bin"
ln -sf "$environment/bin/limpet" "$bin/limpet"
# shellcheck disable=SC2016 # The owner's shell expands it.
line='export PATH="$HOME/.local/bin:$PATH"'
case ${SHELL:-}:$(uname) in
  */zsh:*) profile=${ZDOTDIR:-$HOME}/.zshrc ;;
  */fish:*) profile=${XDG_CONFIG_HOME:-$HOME/.config}/fish/conf.d/limpet.fish line='fish_add_path --path ~/.local/bin' ;;
  */bash:Darwin) profile=$HOME/.bash_profile ;;
  */bash:*) profile=$HOME/.bashrc ;;
  *) profile=$HOME/.profile ;;
esac
case :$PATH: in
  *:"$bin":*) ;;
  *)
    mkdir -p "$(dirname "$profile")"
    grep -qsxF "$line" "$profile" || printf '\n%s\n' "$line" >> "$profile"
    echo "$profile now puts $bin on the PATH, from the next terminal on." >&2
    ;;
esac

if [ -t 0 ] && [ -t 2 ]; then exec "$bin/limpet" setup; fi
echo "Installed. Next, run: limpet setup" >&2
