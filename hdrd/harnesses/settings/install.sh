#!/bin/sh
# Written by `hdr init --cloud`. Installs the hdr that .hdr/source pins, for a cloud agent or a container.
# It needs uv, or Python 3.11 or later, and changes nothing if hdr was installed in another way.

data=$HOME/.local/share/hdr
root=$(cd "$(dirname "$0")/.." && pwd -P)

fail() {
  # The hook that starts a session reads this file, to tell the agent and the person.
  echo "Installing hdr failed: $1" | tee "$data/install-failure" >&2
  exit 1
}

# The hook's own limit is ten minutes, and a hook that runs out of time cannot say why.
limited() {
  if command -v timeout >/dev/null; then timeout 500 "$@"; else "$@"; fi
}

export GIT_TERMINAL_PROMPT=0

install_into() {
  if command -v uv >/dev/null; then
    uv venv --quiet --python '>=3.11' "$1" && limited uv pip install --quiet --python "$1/bin/python" "$source"
    return
  fi
  for python in python3 python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$python" -m venv "$1" && limited "$1/bin/python" -m pip install --quiet --no-input "$source"
      return
    fi
  done
  echo "neither uv nor Python 3.11 or later is on the PATH"
  return 1
}

# Hooks get the PATH that the harness started with, so the programs must go in a folder that is already on it.
folder_on_path() (
  IFS=:
  for folder in "$HOME/.local/bin" /usr/local/bin $PATH; do
    case :$PATH: in *":$folder:"*) ;; *) continue ;; esac
    case $folder in "$root"/* | [!/]* | "") continue ;; "$HOME"/*) mkdir -p "$folder" ;; esac
    [ -d "$folder" ] && [ -w "$folder" ] && echo "$folder" && return
  done
  return 1
)

present=$(command -v hdr-hook)
case $present:$(readlink "$present" 2>/dev/null) in :* | *":$data"/*) ;; *) exit 0 ;; esac

# Away from the project, whose settings for uv and Python are not meant for hdr.
{ mkdir -p "$data" && cd "$data"; } || fail "$data cannot be written."
source=$(LC_ALL=C tr -d ' \t\r\0\357\273\277\376\377' <"$root/.hdr/source" |
  grep -m1 -Ex '[a-z][-A-Za-z0-9+._:/@%=#~]*') ||
  fail ".hdr/source names no source. Run \`hdr init --source URL\`."
bin=${present:+$(dirname "$present")}
[ -n "$bin" ] || bin=$(folder_on_path) || fail "no folder on the PATH can be written. Add $HOME/.local/bin to it."

venv=$data/pinned-$(echo "$source" | cksum | tr ' ' -)
if [ ! -e "$venv/complete" ]; then
  rm -rf "$venv"
  log=$(install_into "$venv" 2>&1 </dev/null) || {
    [ $? = 124 ] && log="it took more than 500 seconds"
    fail "$(printf %s "$log" | LC_ALL=C sed 's|://[^/@ ]*:[^/@ ]*@|://|g' | tr -cs '!-~' ' ' | tail -c 1200)"
  }
  [ -x "$venv/bin/hdr-hook" ] || fail "$source has no program hdr-hook."
  : >"$venv/complete"
fi
for program in hdr hdrd hdr-hook; do
  ln -sf "$venv/bin/$program" "$bin/$program" || fail "$bin cannot be written."
done
rm -f "$data/install-failure"
