# For "promtool test rules". Each alert has series that must fire it, and series that must not.
rule_files: [../../../manifests/monitoring/alerts.yaml]
tests:
  - name: stuck
    interval: 1m
    input_series:
      - {series: 'rollout_resource_plugin_wait_seconds{namespace="prod",name="db",gate="Pods"}', values: 0+60x30}
      - {series: 'rollout_resource_plugin_wait_seconds{namespace="prod",name="paused",gate="User"}', values: 0+60x30}
      - {series: 'rollout_resource_plugin_wait_seconds{namespace="prod",name="measuring",gate="Analysis"}', values: 0+60x30}
    alert_rule_test:
      - {alertname: PluginRolloutStuck, eval_time: 14m}
      - alertname: PluginRolloutStuck
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, name: db, gate: Pods}
            exp_annotations:
              summary: Rollout prod/db has made no progress for 15 minutes, at gate Pods. Its status.message says why.
  - name: aborted
    interval: 1m
    input_series:
      - {series: 'rollout_resource_plugin_aborted{namespace="prod",name="db"}', values: 0 0 1 1 1 0}
    alert_rule_test:
      - {alertname: PluginRolloutAborted, eval_time: 1m}
      - alertname: PluginRolloutAborted
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, name: db}
            exp_annotations:
              summary: The update of Rollout prod/db is aborted. Revert or fix the template.
      - {alertname: PluginRolloutAborted, eval_time: 5m}
  - name: contested
    interval: 1m
    input_series:
      - {series: 'rollout_resource_plugin_warning{namespace="prod",name="db",reason="HoldContested"}', values: 1+0x10}
      - {series: 'rollout_resource_plugin_warning{namespace="prod",name="other",reason="UpgradePossible"}', values: 1+0x10}
    alert_rule_test:
      - {alertname: PluginRolloutHoldContested, eval_time: 4m}
      - alertname: PluginRolloutHoldContested
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, name: db}
            exp_annotations:
              summary: The next apply may update the workload of Rollout prod/db with no steps. Its condition HoldContested gives the fix.
  - name: held with no Rollout
    interval: 1m
    input_series:
      - {series: 'rollout_resource_plugin_held_without_rollout{namespace="prod",kind="StatefulSet",name="db"}', values: 1+0x15}
    alert_rule_test:
      - {alertname: WorkloadHeldWithoutRollout, eval_time: 9m}
      - alertname: WorkloadHeldWithoutRollout
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, kind: StatefulSet, name: db}
            exp_annotations:
              summary: StatefulSet prod/db is held and has no Rollout, so nothing will update its pods.
  - name: controller down, after a change of leader
    interval: 1m
    input_series:
      - {series: 'rollout_resource_plugin_leader{pod="a"}', values: 1 1 stale}
      - {series: 'rollout_resource_plugin_leader{pod="b"}', values: _ _ _ 1+0x6 stale}
    alert_rule_test:
      - {alertname: RolloutsControllerDown, eval_time: 9m}
      - alertname: RolloutsControllerDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of the Rollouts controller leads, so no update moves and no abort is carried out.
