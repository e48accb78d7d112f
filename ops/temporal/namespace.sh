#!/bin/sh
# Give TEMPORAL_NAMESPACE 30 days of history and nightclerk's search attributes. It can be repeated.
set -eu

operator() {
  temporal operator "$@" --namespace "$TEMPORAL_NAMESPACE"
}

prepare() {
  operator namespace describe >/dev/null 2>&1 || operator namespace create --retention 720h || return 1
  operator search-attribute create \
    --name NightclerkVault --type Keyword \
    --name NightclerkKind --type Keyword \
    --name NightclerkAgent --type Keyword
}

# The server opens its port before it is ready, and takes a moment to notice a new namespace.
for _ in $(seq 60); do
  prepare && exit 0
  sleep 1
done
exit 1
