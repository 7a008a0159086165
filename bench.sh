#!/usr/bin/env bash
# Measures Holdfast beside its rivals on servers that it starts. See ./bench.sh --help.
set -euo pipefail
cd "$(dirname "$0")"
source scripts/packages.sh

ensure_installed redis-server redis-server redis
ensure_installed etcd etcd-server etcd

mvn --batch-mode --quiet -Dquick -DskipTests --projects lock-bench --also-make package
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "lock-bench/target/classes:$(<lock-bench/target/classpath)" \
  dev.holdfast.bench.Bench "$@"
