# Keeps a Rollout's hold on in the very write that would undo it, so that a manifest may declare any update strategy.
# Five policies: for workloads, for a StatefulSet's status, for narrowed Services, for daemon pods and for other plugins' kinds.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-hold
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  # A second run would take the hold that the first has put back for what the manifest declares.
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [statefulsets, daemonsets]
    # This matches if the workload has the label before the write or after it. "left-on" is for a workload whose Rollout was
    # deleted mid-update: the sync that prunes a Rollout goes on to apply the chart's own strategy.
    objectSelector:
      matchExpressions: [{key: resourceplugin.argoproj.io/managed, operator: In, values: ["true", left-on]}]

  variables:
    # dyn, because the fields below exist in only one of the two kinds.
    - name: old
      expression: dyn(oldObject)
    - name: new
      expression: dyn(object)
    - name: isDaemonSet
      expression: request.kind.kind == 'DaemonSet'
    - name: prefix
      expression: "'resourceplugin.argoproj.io/'"
    - name: closedPartition
      expression: "1073741824"
    - name: oldAnnotations
      expression: variables.old.metadata.?annotations.orValue({})
    - name: newAnnotations
      expression: variables.new.metadata.?annotations.orValue({})

    # Who writes, and whether the hold is to be kept.
    - name: writer
      expression: request.options.?fieldManager.orValue('')
    - name: byController
      expression: variables.writer == 'rollouts-resource-plugin'
    - name: oldLabel
      expression: oldObject.metadata.?labels['resourceplugin.argoproj.io/managed'].orValue('')
    - name: wasManaged
      expression: variables.oldLabel in ['true', 'left-on']
    - name: isManaged
      expression: object.metadata.?labels['resourceplugin.argoproj.io/managed'].orValue('') in ['true', 'left-on']
    # A replace drops every mark. Removing the label alone is how a user lets go of the workload by hand.
    - name: dropsMarks
      expression: "!variables.newAnnotations.exists(key, key.startsWith(variables.prefix))"
    - name: recorded
      expression: string(variables.oldAnnotations[?variables.prefix + 'original-update-strategy'].orValue(''))
    # A strategy that may be invalid is left for the API server to refuse. Recreate exists only behind a feature gate.
    - name: isKnownStrategy
      expression: >-
        (variables.new.spec.updateStrategy.type in ['RollingUpdate', 'OnDelete'] ||
          variables.recorded.contains('"type":"' + variables.new.spec.updateStrategy.type + '"')) &&
        variables.new.spec.updateStrategy.?rollingUpdate.?partition.orValue(0) >= 0
    - name: keepsHold
      expression: "!variables.byController && variables.wasManaged && (variables.isManaged || variables.dropsMarks) && variables.isKnownStrategy"

    # The hold. A new template closes an open partition, or Kubernetes would replace the pods above it.
    - name: oldType
      expression: string(variables.old.spec.updateStrategy.type)
    - name: newType
      expression: string(variables.new.spec.updateStrategy.type)
    - name: oldPartition
      expression: int(variables.old.spec.updateStrategy.?rollingUpdate.?partition.orValue(0))
    - name: newPartition
      expression: int(variables.new.spec.updateStrategy.?rollingUpdate.?partition.orValue(0))
    - name: opening
      expression: string(variables.oldAnnotations[?variables.prefix + 'opened'].orValue(''))
    - name: changesSetTemplate
      expression: "!variables.isDaemonSet && variables.new.spec.template != variables.old.spec.template"
    - name: lostPodsComeBackNewest
      expression: >-
        variables.old.status.?observedGeneration.orValue(0) >= oldObject.metadata.generation &&
        variables.old.status.?currentRevision.orValue('') == variables.old.status.?updateRevision.orValue('')
    - name: closes
      expression: variables.changesSetTemplate && (variables.opening.contains('"reversible":true') || variables.lostPodsComeBackNewest)
    # Below a closed partition, a lost pod of a one-way update would come back on the stable revision. Under OnDelete
    # Kubernetes replaces no pod either, and downgrades none. The controller then finds a partition that is safe.
    - name: freezes
      expression: variables.changesSetTemplate && !variables.closes && variables.oldPartition < variables.old.spec.replicas
    - name: heldType
      expression: "variables.isDaemonSet || variables.freezes ? 'OnDelete' : variables.closes ? 'RollingUpdate' : variables.oldType"
    - name: heldPartition
      expression: "variables.closes ? variables.closedPartition : variables.oldPartition"

    # What the manifest declares, for the release. A value that differs from the hold is declared. Otherwise only a
    # server-side or client-side apply shows it, and '' stands for unknown.
    - name: appliedSpec
      expression: >-
        variables.new.metadata.?managedFields.orValue([])
        .filter(entry, entry.manager == variables.writer && entry.operation == 'Apply')
        .map(entry, entry.?fieldsV1[?'f:spec'].orValue({})).filter(spec, 'f:selector' in spec)
    - name: lastApplied
      expression: string(variables.newAnnotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue(''))
    - name: appliedClientSide
      expression: >-
        variables.lastApplied != '' &&
        variables.lastApplied != variables.oldAnnotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')
    - name: declaredType
      expression: >-
        variables.newType != variables.oldType ? variables.newType :
        size(variables.appliedSpec) > 0 ?
          (variables.appliedSpec[0][?'f:updateStrategy'][?'f:type'].hasValue() ? variables.newType : 'RollingUpdate') :
        variables.appliedClientSide ? (variables.lastApplied.contains('"type":"OnDelete"') ? 'OnDelete' : 'RollingUpdate') : ''
    - name: declaresPartition
      expression: >-
        !variables.isDaemonSet && variables.newType == 'RollingUpdate' &&
        variables.newPartition != variables.oldPartition && variables.newPartition < variables.closedPartition
    - name: declared
      expression: >-
        variables.declaresPartition ? '{"type":"RollingUpdate","rollingUpdate":{"partition":' + string(variables.newPartition) + '}}' :
        variables.recorded.contains(variables.declaredType) ? variables.recorded :
        variables.declaredType == 'RollingUpdate' ? '{"type":"RollingUpdate","rollingUpdate":{}}' :
        '{"type":"' + variables.declaredType + '"}'
    - name: heldOpening
      expression: "variables.freezes ? '{\"partition\":0,\"rescue\":true}' : variables.closes ? '' : variables.opening"

    - name: controllerEntry
      expression: >-
        variables.new.metadata.?managedFields.orValue([]).map(entry, string(entry.manager) + string(entry.?subresource.orValue('')))
        .indexOf('rollouts-resource-plugin')

  mutations:
    - patchType: JSONPatch
      jsonPatch:
        # In order: the marks; the strategy; the sign that this policy is in force; and giving up the controller's ownership
        # of the strategy, with which a server-side apply that is not forced would conflict. Adding a path before removing
        # it spares a test of whether it is there.
        expression: >-
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          (has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
          (!variables.keepsHold ? [] :
            variables.oldAnnotations.filter(key, variables.dropsMarks && key.startsWith(variables.prefix)).map(key,
              JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.oldAnnotations[key]}) +
            [
              JSONPatch{op: 'add', path: '/metadata/labels/resourceplugin.argoproj.io~1managed', value: variables.oldLabel},
              JSONPatch{op: 'add', path: '/metadata/annotations/resourceplugin.argoproj.io~1original-update-strategy', value: variables.declared},
              JSONPatch{op: 'add', path: '/metadata/annotations/resourceplugin.argoproj.io~1opened', value: variables.heldOpening},
              JSONPatch{op: 'add', path: '/spec/updateStrategy/type', value: variables.heldType}
            ] +
            (variables.heldOpening != '' ? [] : [JSONPatch{op: 'remove', path: '/metadata/annotations/resourceplugin.argoproj.io~1opened'}]) +
            (variables.isDaemonSet ? [] :
              (has(variables.new.spec.updateStrategy.rollingUpdate) ? [] : [JSONPatch{op: 'add', path: '/spec/updateStrategy/rollingUpdate', value: {}}]) +
              (variables.heldType == 'RollingUpdate' ?
                [JSONPatch{op: 'add', path: '/spec/updateStrategy/rollingUpdate/partition', value: variables.heldPartition}] :
                [JSONPatch{op: 'remove', path: '/spec/updateStrategy/rollingUpdate'}]))) +
          (!variables.keepsHold && !variables.isManaged ? [] :
            [JSONPatch{op: 'add', path: '/metadata/annotations/resourceplugin.argoproj.io~1hold-policy', value: 'true'}]) +
          (!variables.byController || variables.controllerEntry < 0 ? [] : [
            JSONPatch{op: 'add', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec', value: {}},
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec'}
          ])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-hold
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-hold
---
# With no replicas, Kubernetes counts any update as finished and makes its revision the current one. The first pod of the
# next scale-up would then start on it. This leaves that step to the controller, which takes it on a promotion.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-hold-revision
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [statefulsets/status]
    objectSelector:
      matchExpressions: [{key: resourceplugin.argoproj.io/managed, operator: In, values: ["true", left-on]}]
  matchConditions:
    - name: has-no-replicas
      expression: oldObject.spec.replicas == 0 && oldObject.status.?currentRevision.orValue('') != ''
    - name: not-by-the-controller
      expression: request.options.?fieldManager.orValue('') != 'rollouts-resource-plugin'
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "[JSONPatch{op: 'add', path: '/status/currentRevision', value: oldObject.status.currentRevision}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-hold-revision
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-hold-revision
---
# A server-side apply or a replace sets a Service's whole selector. This keeps the revision that a Rollout has added to it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-hold-services
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  # This one sees the update of every Service, so a fault in it must not stop them.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [services]
  matchConditions:
    - name: is-or-was-narrowed
      expression: "[object, oldObject].exists(service, service.metadata.?annotations['resourceplugin.argoproj.io/original-selector'].hasValue())"
  variables:
    - name: byController
      expression: request.options.?fieldManager.orValue('') == 'rollouts-resource-plugin'
    - name: marks
      expression: "['resourceplugin.argoproj.io/rollout', 'resourceplugin.argoproj.io/original-selector']"
    - name: marksLeft
      expression: variables.marks.filter(key, object.metadata.?annotations[?key].hasValue()).size()
    # A replace drops both marks. Removing one of them is how a user lets go of the Service by hand.
    - name: keepsRevision
      expression: >-
        !variables.byController && variables.marksLeft != 1 && has(object.spec.selector) &&
        variables.marks.all(key, oldObject.metadata.?annotations[?key].hasValue())
    - name: controllerEntry
      expression: dyn(object).metadata.?managedFields.orValue([]).map(entry, string(entry.manager)).indexOf('rollouts-resource-plugin')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (!variables.keepsRevision ? [] :
            (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
            variables.marks.map(key,
              JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: oldObject.metadata.annotations[key]}) +
            oldObject.spec.selector.filter(key, oldObject.metadata.annotations[variables.marks[1]].contains('"' + key + '":')).map(key,
              JSONPatch{op: 'add', path: '/spec/selector/' + jsonpatch.escapeKey(key), value: oldObject.spec.selector[key]})) +
          (!variables.byController || variables.controllerEntry < 0 ? [] : [
            JSONPatch{op: 'add', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec', value: {}},
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec'}
          ])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-hold-services
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-hold-services
---
# With config.gateAbortedPods, a pod that the DaemonSet controller makes after an abort gets a scheduling gate. It never
# starts, and our controller puts a stable pod in its place.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-hold-daemon-pods
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  # This one sees the pods of every DaemonSet, so a fault in it must not stop them.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  paramKind: {apiVersion: argoproj.io/v1alpha1, kind: Rollout}
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    # Only the DaemonSet controller sets this label.
    objectSelector:
      matchExpressions: [{key: pod-template-generation, operator: Exists}]
  matchConditions:
    - name: rollout-asks-for-it
      expression: >-
        params.spec.?resourcePlugin.?config.?gateAbortedPods.orValue(false) == true &&
        params.spec.resourcePlugin.config.?onAbort.orValue('') != 'hold' &&
        params.?status.?abort.orValue(false) && !has(params.metadata.deletionTimestamp)
    # Each member of a list has a stable revision of its own. The status alone is not believed about what is held.
    - name: rollout-holds-the-owner-and-the-pod-is-not-stable
      expression: >-
        [object.metadata.?labels['controller-revision-hash'].orValue('')].all(revision,
        object.metadata.?ownerReferences.orValue([]).exists(owner, params.?status.?resourcePlugin.?members.hasValue() ?
        params.spec.resourcePlugin.?workloadRefs.orValue([]).exists(ref, ref.?name.orValue('') == owner.name) &&
        params.status.resourcePlugin.members.exists(member, member.?uid.orValue('') == owner.uid &&
        member.?newRevision.orValue('') != member.?stableRevision.orValue('') && revision != member.?stableRevision.orValue('')) :
        owner.uid == params.?status.?resourcePlugin.?workloadUID.orValue('') && revision != params.?status.?stableRS.orValue('') &&
        owner.name == params.spec.?resourcePlugin.?workloadRef.?name.orValue(params.spec.?workloadRef.?name.orValue(params.metadata.name))))
    # Kubernetes allows no gate on a pod that names its node.
    - name: pod-is-unbound
      expression: "!has(object.spec.nodeName)"
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.spec.schedulingGates) ? [] : [JSONPatch{op: 'add', path: '/spec/schedulingGates', value: []}]) +
          [JSONPatch{op: 'add', path: '/spec/schedulingGates/-', value: {'name': 'resourceplugin.argoproj.io/aborted'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-hold-daemon-pods
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-hold-daemon-pods
  # Every Rollout in the pod's namespace.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
---
# The hold of any other plugin, from what that plugin has recorded on the workload.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-hold-by-plugin
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE], resources: ["*"], scope: Namespaced}
    objectSelector:
      matchLabels: {resourceplugin.argoproj.io/managed: by-plugin}
  matchConditions:
    - name: was-held-or-is-the-plugins-write
      expression: >-
        request.options.?fieldManager.orValue('') == 'rollouts-resource-plugin' ||
        ['hold-field', 'hold-closed'].all(key, oldObject.metadata.?annotations[?'resourceplugin.argoproj.io/' + key].hasValue())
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

    # A replace drops every mark. Removing the label alone is how a user lets go of the workload by hand.
    - name: dropsMarks
      expression: "!object.metadata.?annotations.orValue({}).exists(key, key.startsWith(variables.prefix))"
    - name: staysManaged
      expression: object.metadata.?labels['resourceplugin.argoproj.io/managed'].hasValue()
    # An operator may copy its object's marks to the objects that it makes, which lack the field.
    - name: keepsHold
      expression: "!variables.byController && (variables.staysManaged || variables.dropsMarks) && variables.values[0].hasValue()"
    # A new template closes a hold that the plugin has opened for the last one.
    - name: held
      expression: >-
        !variables.changesTemplate ? dyn(variables.values[0].value()) :
        variables.closed.startsWith('"') ? dyn(variables.closed.substring(1, size(variables.closed) - 1)) :
        variables.closed in ['true', 'false'] ? dyn(variables.closed == 'true') : dyn(int(variables.closed))
    - name: declaresAnother
      expression: "!(variables.texts[1] in [variables.texts[0], variables.closed, 'null'])"
    - name: missingParents
      expression: >-
        [1, 2, 3, 4, 5].filter(depth, depth < size(variables.paths[0]) - 1 && !variables.found[0][1][depth - 1].hasValue())
        .map(depth, [0, 1, 2, 3, 4, 5].filter(i, i <= depth).map(i, variables.paths[0][i]).join('/'))
    - name: controllerEntry
      expression: >-
        dyn(object).metadata.?managedFields.orValue([]).map(entry, string(entry.manager) + string(entry.?subresource.orValue('')))
        .indexOf('rollouts-resource-plugin')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        # In order: the marks; what the manifest declares, for the release; the field; and giving up the controller's
        # ownership of it, with which a server-side apply that is not forced would conflict.
        expression: >-
          (!variables.keepsHold ? [] :
            (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
            (has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}]) +
            [JSONPatch{op: 'add', path: '/metadata/labels/resourceplugin.argoproj.io~1managed', value: 'by-plugin'}] +
            variables.record.filter(key, variables.dropsMarks && key.startsWith(variables.prefix)).map(key,
              JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.record[key]}) +
            (!variables.declaresAnother ? [] :
              [JSONPatch{op: 'add', path: '/metadata/annotations/resourceplugin.argoproj.io~1hold-original', value: variables.texts[1]}]) +
            variables.missingParents.map(parent, JSONPatch{op: 'add', path: parent, value: {}}) +
            [JSONPatch{op: 'add', path: variables.paths[0].join('/'), value: variables.held}]) +
          (!variables.byController || variables.controllerEntry < 0 ? [] : [
            JSONPatch{op: 'add', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec', value: {}},
            JSONPatch{op: 'remove', path: '/metadata/managedFields/' + string(variables.controllerEntry) + '/fieldsV1/f:spec'}
          ])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-hold-by-plugin
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-hold-by-plugin
