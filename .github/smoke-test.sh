#!/usr/bin/env bash
# Checks a running `docker compose up` from the outside. Needs curl and jq.
set -euo pipefail
export no_proxy='*'

prices=http://127.0.0.1:${PRICES_PORT:-8080}
lab=http://127.0.0.1:${LAB_PORT:-8090}
grafana=http://127.0.0.1:${GRAFANA_PORT:-3000}

# eventually WHAT JQ_CONDITION CURL_ARGUMENTS...
eventually() {
  local what=$1 condition=$2 answer
  shift 2
  for _ in $(seq 60); do
    if answer=$(curl -fsS --max-time 10 "$@") && jq -e "$condition" <<<"$answer" >/dev/null; then
      echo "ok: $what"
      return
    fi
    sleep 1
  done
  echo "FAILED: $what. The last answer was: $answer" >&2
  return 1
}

eventually "prices come through the proxy" '.categories | length > 0' "$prices/prices/eu"
eventually "readiness is on the prices port" '.status == "UP"' "$prices/readyz"
eventually "traffic flows" 'any(.samples[]; .requests > 0 and .errors == 0)' "$lab/api/state"
eventually "three instances are ready" '[.instances[].settings | values] | length == 3' "$lab/api/state"

curl -fsS -X POST "$lab/api/faults/kill" >/dev/null
eventually "an instance dies" 'any(.instances[]; .settings == null)' "$lab/api/state"
eventually "it comes back" 'all(.instances[]; .settings != null)' "$lab/api/state"

eventually "the dashboard is Grafana's home page, with no login" \
  '.dashboard.uid == "corral" or (.redirectUri // "" | contains("corral"))' "$grafana/api/dashboards/home"
eventually "it is provisioned and read-only" '.meta.provisioned and (.meta.canSave | not)' \
  "$grafana/api/dashboards/uid/corral"

curl -fsS "$grafana/api/dashboards/uid/corral" |
  jq -c '.dashboard.panels[] | . as $panel | .targets[]?
    | {title: $panel.title, from: "now-2m", to: "now",
       queries: [. + {datasource: $panel.datasource, intervalMs: 1000, maxDataPoints: 300}]}' |
  while read -r request; do
    eventually "Grafana has data for $(jq .title <<<"$request")" \
      'any(.results[].frames[].data.values[]?; length > 0)' \
      -H 'Content-Type: application/json' -d "$request" "$grafana/api/ds/query"
  done
