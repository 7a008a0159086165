#!/usr/bin/env bash
# Sells tickets from two instances behind nginx, kills one part-way, and audits the result.
set -euo pipefail

usage() {
  echo "Usage: $0 [URL]"
  echo "URL names the lock store: redis://..., zookeeper://... or etcd://... Without it, Redis is started."
  echo "HOLDFAST_SKIP_BUILD=1 uses the jars of an earlier 'mvn package'."
}
case ${1-} in -h | --help) usage && exit ;; -*) usage >&2 && exit 2 ;; esac
(($# <= 1)) || { usage >&2 && exit 2; }

readonly TICKETS=200 BUYERS=300 AT_ONCE=16 KILL_AFTER=60 PATIENCE_SECONDS=120
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../..
java=("${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m
  -cp "$here/target/ticket-service.jar:$here/target/lib/*")
readonly CLASSES=dev.holdfast.examples.tickets

# shellcheck source=../../scripts/packages.sh
source "$root/scripts/packages.sh"
ensure_installed nginx nginx-light nginx
ensure_installed curl curl curl
(($# == 1)) || ensure_installed redis-server redis-server redis

if [[ ${HOLDFAST_SKIP_BUILD-} != 1 ]]; then
  echo "Building."
  (cd "$root" && mvn -B -q -Dquick -DskipTests -pl examples/ticket-service -am package)
elif [[ ! -f $here/target/ticket-service.jar ]]; then
  echo "HOLDFAST_SKIP_BUILD is 1, but the service has not been built." >&2
  exit 1
fi

work=$(mktemp -d)
stop_all() {
  local status=$?
  # shellcheck disable=SC2046 # one argument per process
  { kill -KILL $(jobs -pr) || true; wait; } 2>/dev/null
  if ((status == 0)); then rm -rf "$work"; else echo "FAILED. The logs are in $work" >&2; fi
}
trap stop_all EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Usage: await NAME PID CONDITION... Fails with the end of NAME.log if the process ends first.
await() {
  local name=$1 pid=$2 deadline=$((SECONDS + PATIENCE_SECONDS))
  shift 2
  until "$@"; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
      echo "Gave up on $name. Its log ends:" >&2
      tail -n 20 "$work/$name.log" >&2
      exit 1
    fi
    sleep 0.05
  done
}
await_log() { await "$1" "$2" grep -qs "$3" "$work/$1.log"; }

ports=$("${java[@]}" $CLASSES.demo.FreePorts 5)
read -r port_redis port_database port_a port_b port_nginx <<<"$ports"

# The environment, unlike a command line, hides passwords from other users.
export HOLDFAST_URL=${1-redis://127.0.0.1:$port_redis}
export SPRING_DATASOURCE_URL=jdbc:h2:tcp://127.0.0.1:$port_database/mem:tickets
export SPRING_DATASOURCE_USERNAME=tickets
SPRING_DATASOURCE_PASSWORD=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
export SPRING_DATASOURCE_PASSWORD

if (($# == 0)); then
  redis-server --bind 127.0.0.1 --port "$port_redis" --save '' --dir "$work" &>"$work/redis.log" &
  await_log redis $! 'Ready to accept connections'
fi

echo "Starting the database, nginx and two instances."
"${java[@]}" $CLASSES.demo.Database "$port_database" $TICKETS &>"$work/database.log" &
await_log database $! 'TCP server running'

sed "s/PORT_A/$port_a/; s/PORT_B/$port_b/; s/PORT_NGINX/$port_nginx/" "$here/nginx.conf" >"$work/nginx.conf"
nginx -p "$work" -c nginx.conf &>"$work/nginx.log" &
await nginx $! curl -q -fs --noproxy '*' "http://127.0.0.1:$port_nginx/ready"

start_instance() {
  "${java[@]}" $CLASSES.TicketService --spring.application.name="$1" --server.port="$2" &>"$work/$1.log" &
}
start_instance instance-a "$port_a"
instance_a=$!
start_instance instance-b "$port_b"
await_log instance-b $! 'Started TicketService'
await_log instance-a $instance_a 'Started TicketService'

echo "$BUYERS buyers, $AT_ONCE at a time, go for $TICKETS tickets."
mkdir "$work/answers"
(cd "$work/answers" && exec curl -q --no-progress-meter --noproxy '*' --max-time $PATIENCE_SECONDS \
  --parallel --parallel-immediate --parallel-max $AT_ONCE -X POST -o '#1' \
  "http://127.0.0.1:$port_nginx/events/1/tickets?buyer=[1-$BUYERS]") &>"$work/buyers.log" &
buyers=$!

answered() { (($(find "$work/answers" -type f | wc -l) >= $1)); }
await buyers $buyers answered $KILL_AFTER
{ kill -KILL $instance_a && wait $instance_a || true; } 2>/dev/null
if answered $TICKETS; then
  echo "The sale was over before the instance was killed, so this run shows nothing." >&2
  exit 1
fi
echo "Killed instance-a in mid-sale. The other takes over when the dead one's claim expires."
wait $buyers

"${java[@]}" $CLASSES.demo.Audit "$work/answers"
echo "OK: no ticket was sold twice, and stock and sales add up."
