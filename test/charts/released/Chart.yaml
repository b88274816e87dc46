# Stands in for the released argo-rollouts chart, with the names and the selector that a take-over has to cope with.
apiVersion: v2
name: released
version: 0.1.0
