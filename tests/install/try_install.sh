#!/usr/bin/env bash
# Tries the stepsim on PATH, as a wheel installs it, in an empty folder.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

stepsim run demo
stepsim report demo.h5 -o demo.html
stepsim probe --help >/dev/null
python -c 'import stepsim; assert stepsim.run("demo").summary == stepsim.load("demo.h5").summary'
stepsim lessons 1 >/dev/null
data=$(python -c 'import sysconfig; print(sysconfig.get_path("data"))')/share/stepsim
stepsim run "$data/scenarios/first.yaml" >/dev/null
test -s demo.html -a -s "$data/scenario.schema.json"
