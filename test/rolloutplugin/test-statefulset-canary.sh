#!/usr/bin/env bash
# Takes a five-replica StatefulSet through a RolloutPlugin's canary steps in the cluster of the current
# kubeconfig, and checks which pods run which image at each. Needs kubectl, and the controller installed.
#
#   NAMESPACE             an existing namespace to work in (default: a new one, deleted afterwards)
#   OLD_IMAGE, NEW_IMAGE  default nginx:1.21 and nginx:1.22
#   TIMEOUT               seconds to wait for each stage (default 300)
set -euo pipefail

old_image=${OLD_IMAGE:-nginx:1.21}
new_image=${NEW_IMAGE:-nginx:1.22}
timeout=${TIMEOUT:-300}
namespace=${NAMESPACE:-}
name=canary-walkthrough
replicas=5
created=()

kube() { kubectl --namespace "$namespace" "$@"; }

# Deletes only what this run created, newest first.
clean_up() {
  echo "Cleaning up"
  for ((i = ${#created[@]} - 1; i >= 0; i--)); do
    kube delete "${created[i]}" --wait=false || true
  done
}

# expect DESCRIPTION WANTED COMMAND...: waits until the command prints WANTED.
expect() {
  local description=$1 wanted=$2 deadline=$((SECONDS + timeout)) got
  shift 2
  until got=$("$@") && [[ $got == "$wanted" ]]; do
    if ((SECONDS >= deadline)); then
      echo "FAIL: $description: wanted '$wanted', got '$got'" >&2
      kube get rolloutplugins,pods >&2 || true
      exit 1
    fi
    sleep 0.5
  done
  echo "ok: $description"
}

progress() {
  kube get rolloutplugin "$name" -o jsonpath='{.status.phase} step={.status.currentStepIndex} updated={.status.updatedReplicas} ready={.status.readyReplicas}'
}

images() {
  kube get pods -l "app=$name" -o jsonpath='{range .items[*]}{.spec.containers[0].image} {end}'
}

# What images prints when the highest $1 ordinals are updated.
images_with() {
  local ordinal
  for ((ordinal = 0; ordinal < replicas; ordinal++)); do
    if ((ordinal < replicas - $1)); then printf '%s ' "$old_image"; else printf '%s ' "$new_image"; fi
  done
}

kubectl get crd rolloutplugins.argoproj.io >/dev/null
trap clean_up EXIT
if [[ -z $namespace ]]; then
  namespace=$name-$RANDOM
  kubectl create namespace "$namespace"
  created+=("namespace/$namespace")
fi

kube create -f - <<YAML
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: $name
spec:
  serviceName: $name
  replicas: $replicas
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: $replicas}}
  selector:
    matchLabels: {app: $name}
  template:
    metadata:
      labels: {app: $name}
    spec:
      containers:
        - {name: web, image: "$old_image"}
YAML
created+=("statefulset/$name")
expect "$replicas pods are ready" "$replicas" kube get statefulset "$name" -o jsonpath='{.status.readyReplicas}'

# The partition holds this change back until the RolloutPlugin takes over.
kube set image "statefulset/$name" "web=$new_image"

# The pauses have no duration, so that every step can be checked however slow the cluster is.
kube create -f - <<YAML
apiVersion: argoproj.io/v1alpha1
kind: RolloutPlugin
metadata:
  name: $name
spec:
  plugin: {name: statefulset-plugin}
  workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: $name, namespace: "$namespace"}
  strategy:
    canary:
      steps:
        - setWeight: 20
        - pause: {}
        - setWeight: 40
        - pause: {}
        - setWeight: 60
        - pause: {}
        - setWeight: 80
        - pause: {}
        - setWeight: 100
YAML
created+=("rolloutplugin/$name")

for ((updated = 1; updated < replicas; updated++)); do
  expect "paused at $((updated * 20))%" "Paused step=$((updated * 2 - 1)) updated=$updated ready=$replicas" progress
  expect "only the highest $updated of $replicas pods run $new_image" "$(images_with "$updated")" images
  # The same as `kubectl argo rollouts promote`.
  kube patch rollout "$name" --subresource=status --type=merge -p '{"status":{"pauseConditions":null}}'
done

expect "the update is complete" "Successful step=9 updated=$replicas ready=$replicas" progress
expect "every pod runs $new_image" "$(images_with "$replicas")" images
kube get rolloutplugin "$name"
echo PASS
