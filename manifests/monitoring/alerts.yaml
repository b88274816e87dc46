# Prometheus rules. They expect the label "namespace" to be the Rollout's, so scrape with honor_labels.
groups:
  - name: rollouts-resource-plugin
    rules:
      - alert: PluginRolloutStuck
        # A pause or an analysis takes as long as its author meant it to.
        expr: max by (namespace, name, gate) (rollout_resource_plugin_wait_seconds{gate!~"User|Timer|Analysis"}) > 900
        labels: {severity: warning}
        annotations:
          summary: Rollout {{ $labels.namespace }}/{{ $labels.name }} has made no progress for 15 minutes, at gate {{ $labels.gate }}. Its status.message says why.
      - alert: PluginRolloutAborted
        expr: max by (namespace, name) (rollout_resource_plugin_aborted) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The update of Rollout {{ $labels.namespace }}/{{ $labels.name }} is aborted. Revert or fix the template.
      - alert: PluginRolloutHoldContested
        expr: max by (namespace, name) (rollout_resource_plugin_warning{reason="HoldContested"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The next apply may update the workload of Rollout {{ $labels.namespace }}/{{ $labels.name }} with no steps. Its condition HoldContested gives the fix.
      - alert: WorkloadHeldWithoutRollout
        expr: max by (namespace, kind, name) (rollout_resource_plugin_held_without_rollout) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is held and has no Rollout, so nothing will update its pods."
      - alert: RolloutsControllerDown
        expr: absent(rollout_resource_plugin_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the Rollouts controller leads, so no update moves and no abort is carried out.
