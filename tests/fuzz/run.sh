#!/bin/sh
# Usage: run.sh BUILD SECONDS [TARGET...]
# Runs each target on its corpus in BUILD/corpus. Logs and failing inputs go to BUILD/findings.
set -eu
build=$1 seconds=$2
shift 2
[ $# -gt 0 ] || set -- bytecode stablehlo hlo arrays executable plan pack graph_def checkpoint
mkdir -p "$build/findings"
status=0
for target; do
  mkdir -p "$build/corpus/$target"
  log=$build/findings/$target.log
  if "$build/bin/fuzz-$target" "$build/corpus/$target" -max_total_time="$seconds" -max_len=16384 \
    -timeout=20 -rss_limit_mb=4096 -artifact_prefix="$build/findings/$target-" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
  else
    echo "$target: FAILED; see $log"
    status=1
  fi
done
exit $status
