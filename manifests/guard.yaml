# Refuses the writes that would let Kubernetes roll a managed workload past its Rollout's steps.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-guard
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [statefulsets, daemonsets]
    objectSelector:
      matchLabels:
        resourceplugin.argoproj.io/managed: "true"
  # The selector also matches a write that adds the label.
  matchConditions:
    - name: was-managed
      expression: oldObject.metadata.?labels['resourceplugin.argoproj.io/managed'].orValue('') == 'true'

  variables:
    # dyn, because the fields below exist in only one of the two kinds.
    - name: old
      expression: dyn(oldObject)
    - name: new
      expression: dyn(object)
    - name: isDaemonSet
      expression: request.kind.kind == 'DaemonSet'
    - name: closedPartition
      expression: "1073741824"
    - name: wasOnDelete
      expression: variables.old.spec.updateStrategy.type == 'OnDelete'
    - name: isOnDelete
      expression: variables.new.spec.updateStrategy.type == 'OnDelete'
    # OnDelete, or the Recreate of Kubernetes 1.37.
    - name: toPartitionlessType
      expression: >-
        variables.new.spec.updateStrategy.type != 'RollingUpdate' &&
        variables.new.spec.updateStrategy.type != variables.old.spec.updateStrategy.type
    - name: rollsBeforeAndAfter
      expression: >-
        variables.old.spec.updateStrategy.type == 'RollingUpdate' && variables.new.spec.updateStrategy.type == 'RollingUpdate'
    - name: oldPartition
      expression: >-
        variables.wasOnDelete ? variables.closedPartition :
        variables.old.spec.updateStrategy.?rollingUpdate.?partition.orValue(0)
    - name: newPartition
      expression: variables.new.spec.updateStrategy.?rollingUpdate.?partition.orValue(0)
    - name: oldOpening
      expression: oldObject.metadata.?annotations['resourceplugin.argoproj.io/opened'].orValue('')
    - name: newOpening
      expression: object.metadata.?annotations['resourceplugin.argoproj.io/opened'].orValue('')

    - name: closed
      expression: "variables.isDaemonSet ? variables.isOnDelete : variables.newPartition >= variables.closedPartition"
    # OnDelete does not hold a StatefulSet: any pod that is lost comes back on the new template.
    # The exception is the hold policy's answer to a second change in a one-way update.
    - name: frozen
      expression: variables.isOnDelete && variables.newOpening.contains('"rescue":true')
    - name: weakens
      expression: >-
        !variables.closed && !variables.frozen && (variables.isDaemonSet ? variables.wasOnDelete :
        variables.toPartitionlessType || (!variables.isOnDelete && variables.newPartition < variables.oldPartition))
    # An earlier write undid the hold, and the controller has not yet set it again.
    - name: stillUndone
      expression: "!variables.closed && variables.oldOpening == ''"
    - name: updatePending
      expression: >-
        variables.old.status.?observedGeneration.orValue(0) < oldObject.metadata.generation ||
        (variables.isDaemonSet ?
          variables.old.status.?updatedNumberScheduled.orValue(0) < variables.old.status.?currentNumberScheduled.orValue(0) :
          variables.old.status.?currentRevision.orValue('') != variables.old.status.?updateRevision.orValue('') ||
          variables.old.status.?updatedReplicas.orValue(0) < variables.old.status.?replicas.orValue(0))
    - name: opens
      expression: variables.newOpening != '' && variables.newOpening != variables.oldOpening
    # A replace drops the label too, but takes the annotations with it.
    - name: releases
      expression: >-
        !object.metadata.?labels['resourceplugin.argoproj.io/managed'].hasValue() &&
        object.metadata.?annotations['resourceplugin.argoproj.io/rollout'].hasValue()
    # The controller may repeat an opening that a sync has closed, and it drops every mark when it releases the workload.
    - name: byController
      expression: request.options.?fieldManager.orValue('') == 'rollouts-resource-plugin'

    - name: subject
      expression: >-
        request.kind.kind + ' ' + oldObject.metadata.name + ' is held by Rollout ' +
        oldObject.metadata.?annotations['resourceplugin.argoproj.io/rollout'].orValue('(unknown)')
    - name: remedy
      expression: >-
        'drop spec.updateStrategy.' +
        (variables.isDaemonSet || !variables.rollsBeforeAndAfter ? 'type' : 'rollingUpdate.partition') +
        ' from the manifest, in a change of its own while no update is pending, and apply rather than replace. ' +
        'Or apply dist/hold-policy.yaml (Kubernetes 1.36 or later), with which the manifest may stay as it is'

  # Forbidden rather than Invalid, which "kubectl apply --force" answers by deleting the workload.
  validations:
    - expression: "!(variables.weakens || variables.stillUndone) || variables.new.spec.template == variables.old.spec.template"
      reason: Forbidden
      messageExpression: "variables.subject + ', and this write would change its template without the hold: ' + variables.remedy"
    - expression: "!variables.weakens || !variables.updatePending || variables.opens || variables.releases || variables.byController"
      reason: Forbidden
      messageExpression: "variables.subject + ', and this write would undo the hold while an update is pending: ' + variables.remedy"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-guard
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-guard
  validationActions: [Deny]
