#!/usr/bin/env bash
# Fails if the exported API breaks a program written against api/skyl.export.
# With the argument "record", it first checks and then makes today's API the promise.
set -euo pipefail
cd "$(dirname "$0")/.."

apidiff() { GOFLAGS=-trimpath go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5 -m "$@" github.com/skyl-go/skyl; }

breaks=$(apidiff -incompatible api/skyl.export)
if [[ -n $breaks ]]; then
  printf 'FAIL: incompatible changes to the API:\n%s\n' "$breaks" >&2
  exit 1
fi
if [[ ${1:-} == record ]]; then apidiff -w api/skyl.export; fi
