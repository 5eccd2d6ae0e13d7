#!/usr/bin/env bash
# Runs each fuzz target for a while, with one worker, and goes on after a finding.
# usage: run.sh TIME [PATTERN], where the pattern picks among names such as internal/diff/FuzzApply.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
time=$1 pattern=${2:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cache=$(go env GOCACHE)/fuzz/reprise
built='' failed=0

# Go's fuzzer now and then reports the end of its own time as a failure, with no input to show.
only_ran_out() { grep -qx ' *context deadline exceeded' "$work/log" && ! grep -q 'Failing input\|seed corpus' "$work/log"; }

while read -r target; do
	package=${target%/*} name=${target##*/}
	# Coverage is of our own code alone. That builds sooner, and spends no time on the libraries' branches.
	[[ $built == "$package" ]] || go test -c -vet=off -gcflags=reprise/...=-d=libfuzzer -ldflags=-w -o "$work/test" "./$package"
	built=$package
	if (cd "$package" && "$work/test" -test.run '^$' -test.fuzz "^$name\$" -test.fuzztime "$time" -test.fuzzminimizetime 100x \
		-test.parallel 1 -test.fuzzcachedir "$cache/$package") >"$work/log" 2>&1 </dev/null || only_ran_out; then
		echo "ok   $target: $(sed -n 's/.*execs: \([0-9]*\).*/\1/p' "$work/log" | tail -n 1) inputs"
	else
		echo "FAIL $target"
		grep -v '^fuzz: elapsed' "$work/log" || :
		failed=1
	fi
done < <(grep -rEo --include='*_test.go' '^func Fuzz\w*' . | sed -E 's|^\./||; s|[^/]*:func ||' | LC_ALL=C sort | grep -E "$pattern")
[[ -n $built ]] || { echo "no target matches $pattern" >&2 && exit 2; }
exit "$failed"
