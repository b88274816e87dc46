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
---
# The same for the kind of any other plugin, from what that plugin has recorded on the workload.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-guard-by-plugin
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: ["*"], scope: Namespaced}
    objectSelector:
      matchLabels: {resourceplugin.argoproj.io/managed: by-plugin}
  matchConditions:
    - name: was-held-by-a-rollout
      expression: "['hold-field', 'hold-closed', 'rollout'].all(key, oldObject.metadata.?annotations[?'resourceplugin.argoproj.io/' + key].hasValue())"
  variables:
    # A plugin's record names the field that holds, and the one that makes a revision. See resourceplugin/hold.go.
    - name: prefix
      expression: "'resourceplugin.argoproj.io/'"
    - name: record
      expression: oldObject.metadata.?annotations.orValue({})
    - name: paths
      expression: "['hold-field', 'hold-covers'].map(key, string(variables.record[?variables.prefix + key].orValue('/spec')).split('/'))"
    # For each of those two paths, and for the old object and the new, what is found at each step along the path.
    - name: found
      expression: >-
        variables.paths.map(parts, parts.map(part, part.replace('~1', '/').replace('~0', '~'))).map(path,
        [dyn(oldObject), dyn(object)].map(root, [1, 2, 3, 4, 5, 6].filter(depth, depth < size(path)).map(depth,
        [root[?path[1]]].map(v, depth < 2 ? v : v[?path[2]]).map(v, depth < 3 ? v : v[?path[3]]).map(v, depth < 4 ? v : v[?path[4]])
        .map(v, depth < 5 ? v : v[?path[5]]).map(v, depth < 6 ? v : v[?path[6]])[0])))
    - name: values
      expression: variables.found[0].map(steps, steps[size(steps) - 1])
    # The old and the new value of the field, as JSON.
    - name: texts
      expression: >-
        variables.values.map(v, dyn(v.hasValue() ? dyn(v.value()) : dyn(null))).map(v,
        type(v) == string ? '"' + string(v) + '"' : type(v) == int || type(v) == bool ? string(v) : 'null')
    - name: closed
      expression: string(variables.record[variables.prefix + 'hold-closed'])
    - name: changesTemplate
      expression: "[variables.found[1].map(steps, steps[size(steps) - 1])].exists(both, both[0] != both[1])"
    - name: byController
      expression: request.options.?fieldManager.orValue('') == 'rollouts-resource-plugin'

    # An operator may copy its object's marks to the objects that it makes, which lack the field.
    - name: isOpen
      expression: variables.values[0].hasValue() && variables.texts[1] != variables.closed
    - name: weakens
      expression: variables.isOpen && variables.texts[1] != variables.texts[0]
    # An earlier write undid the hold, and the plugin has not yet set it again.
    - name: stillUndone
      expression: variables.isOpen && !(variables.prefix + 'hold-opened' in variables.record)
    - name: updatePending
      expression: variables.prefix + 'checkpoint' in variables.record
    # A replace drops the label too, but takes the annotations with it.
    - name: releases
      expression: >-
        !object.metadata.?labels['resourceplugin.argoproj.io/managed'].hasValue() &&
        object.metadata.?annotations['resourceplugin.argoproj.io/rollout'].hasValue()
    - name: subject
      expression: request.kind.kind + ' ' + oldObject.metadata.name + ' is held by Rollout ' + variables.record[variables.prefix + 'rollout']
    - name: remedy
      expression: >-
        'drop ' + variables.paths[0].join('.').substring(1) +
        ' from the manifest, in a change of its own while no update is pending, and apply rather than replace. ' +
        'Or apply dist/hold-policy.yaml (Kubernetes 1.36 or later), with which the manifest may stay as it is'
  validations:
    - expression: "!(variables.weakens || variables.stillUndone) || !variables.changesTemplate"
      reason: Forbidden
      messageExpression: "variables.subject + ', and this write would change its template without the hold: ' + variables.remedy"
    - expression: "!variables.weakens || !variables.updatePending || variables.releases || variables.byController"
      reason: Forbidden
      messageExpression: "variables.subject + ', and this write would undo the hold while an update is pending: ' + variables.remedy"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-guard-by-plugin
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-guard-by-plugin
  validationActions: [Deny]
