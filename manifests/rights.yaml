# The controller acts on a workload with its own rights. This policy refuses a Rollout or RolloutPlugin whose author
# could not have changed that workload directly. It checks only what a write names anew, and what makes the controller
# call the workload's pods: see docs/security.md.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: argo-rollouts-resource-plugin-rights
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [rollouts, rollouts/status, rolloutplugins]
  matchConditions:
    - name: uses-a-resource-plugin
      expression: >-
        request.?subResource.orValue('') == 'status' ?
        dyn(object).?status.?resourcePlugin.?application != dyn(oldObject).?status.?resourcePlugin.?application :
        request.kind.kind == 'RolloutPlugin' || dyn(object).?spec.?resourcePlugin.hasValue() ||
        object.metadata.?annotations['resourceplugin.argoproj.io/claim'].hasValue()

  variables:
    # The resource of each kind, by <group>/<Kind>. Rights are granted on resources, and a policy cannot look them up.
    # Add the kinds of your plugins here. One that is missing needs the right over every resource of its group.
    - name: resources
      expression: >-
        {
        'apps/StatefulSet': 'statefulsets',
        'apps/DaemonSet': 'daemonsets',
        'apps/Deployment': 'deployments',
        '/ConfigMap': 'configmaps',
        'apps.kruise.io/CloneSet': 'clonesets',
        'apps.kruise.io/DaemonSet': 'daemonsets',
        'apps.kruise.io/StatefulSet': 'statefulsets',
        'leaderworkerset.x-k8s.io/LeaderWorkerSet': 'leaderworkersets'
        }
    # The kind that each plugin makes from a template. A plugin that is missing needs the right to create anything.
    - name: templateKinds
      expression: >-
        {
        'statefulset': 'apps/StatefulSet',
        'daemonset': 'apps/DaemonSet'
        }
    - name: builtInPlugins
      expression: >-
        {'statefulset': 'statefulset', 'statefulset-plugin': 'statefulset', 'daemonset': 'daemonset', 'daemonset-plugin': 'daemonset'}

    # Each of the next lists has two entries: one for the new object, and one for the old.
    - name: objects
      expression: "[dyn(object), oldObject == null ? dyn({}) : dyn(oldObject)]"
    - name: plugins
      expression: variables.objects.map(o, string(o.?spec.?resourcePlugin.or(o.?spec.?plugin).?name.orValue('')))
    - name: references
      expression: >-
        variables.objects.map(o, [o.?spec.?resourcePlugin.?workloadRef, o.?spec.?workloadRef].filter(r, r.hasValue()).map(r, r.value()) +
        o.?spec.?resourcePlugin.or(o.?spec).?workloadRefs.orValue([]))
    # A template beside a reference makes nothing. It is checked by the write that takes the reference away.
    - name: inSpec
      expression: >-
        [0, 1].map(i,
        variables.plugins[i] == '' ? [] :
        size(variables.references[i]) > 0 ? variables.references[i].map(r, {
        'verb': 'update', 'plugin': variables.plugins[i], 'apiVersion': string(r.?apiVersion.orValue('')),
        'kind': string(r.?kind.orValue('')), 'name': string(r.?name.orValue(''))}) :
        has(variables.objects[i].spec.template) ? [{'verb': 'create', 'plugin': variables.plugins[i], 'name': ''}] : [])
    - name: claims
      expression: variables.objects.map(o, string(o.?metadata.?annotations[?'resourceplugin.argoproj.io/claim'].orValue('')))
    # The controller also acts on the workload in its claim annotation, and on any "next" one nested in that. A policy
    # cannot parse JSON, so it knows the three forms that the controller writes, and takes any other to name anything.
    - name: inEachClaim
      expression: >-
        variables.claims.map(whole, whole.split(',"next":', 2).map(text, whole == '' ? [] : [text.split('"')].map(part,
        text.matches(r'^\{"plugin":"[^"\\]*","apiVersion":"[^"\\]*","kind":"[^"\\]*","name":"[^"\\]*"(,"rollout":"[^"\\]*")?\}*$') ?
        [{'verb': 'update', 'plugin': part[3], 'apiVersion': part[7], 'kind': part[11], 'name': part[15]}] :
        text.matches(r'^\{"plugin":"[^"\\]*","name":"[^"\\]*","fromTemplate":true(,"rollout":"[^"\\]*")?\}*$') ?
        [{'verb': 'create', 'plugin': part[3], 'name': ''}] +
        (part[7] == object.metadata.name ? [] : [{'verb': 'update', 'plugin': part[3], 'name': part[7]}]) :
        text.matches(r'^\{"plugin":"[^"\\]*","name":"","rollout":"[^"\\]*","members":\[(\{"apiVersion":"[^"\\]*","kind":"[^"\\]*","name":"[^"\\]*"\},?)*\]\}$') ?
        text.split('{"apiVersion":"').filter(member, !member.startsWith('{"plugin"')).map(member, member.split('"')).map(field,
        {'verb': 'update', 'plugin': part[3], 'apiVersion': field[0], 'kind': field[4], 'name': field[8]}) :
        [{'verb': 'create', 'plugin': '', 'name': ''}, {'verb': 'update', 'plugin': '', 'name': ''}])[0]))
    - name: inClaim
      expression: "variables.inEachClaim.map(each, size(each) == 1 ? each[0] : each[0] + each[1])"

    # The rights that those four call for: the new spec, the old spec, the new claim and the old claim.
    # A built-in plugin has one kind, whatever the reference says.
    - name: rights
      expression: >-
        (variables.inSpec + variables.inClaim).map(workloads, workloads.map(w,
        [variables.builtInPlugins[?w.plugin].orValue(w.plugin)].map(plugin,
        [plugin in variables.builtInPlugins || !('kind' in w) ? variables.templateKinds[?plugin].orValue('*/*') :
        (w.apiVersion.contains('/') ? w.apiVersion.split('/')[0] : '') + '/' + w.kind].map(kind, {
        'verb': w.verb, 'plugin': plugin, 'kind': kind, 'name': w.name,
        'group': kind.split('/')[0], 'resource': variables.resources[?kind].orValue('*')})[0])[0]))
    - name: forSpec
      expression: variables.rights[0].filter(r, !(r in variables.rights[1]))
    # One claim that cannot be read is no excuse for another.
    - name: forClaim
      expression: >-
        variables.claims[0] == variables.claims[1] ? [] :
        variables.rights[2].filter(r, r.plugin == '' || !(r in variables.rights[0] || r in variables.rights[3]))
    # The application block says what is sent to the pods. Those are the pods of the workload that the spec names, and
    # until that one has been taken on, those of the one in the claim. A template's workload has the Rollout's name.
    - name: changesApplication
      expression: >-
        oldObject != null &&
        [variables.objects.map(o, o.?spec.?resourcePlugin.or(o.?spec.?plugin).?application)].exists(blocks, blocks[0] != blocks[1])
    - name: toUpdate
      expression: >-
        [0, 2].map(i, !variables.changesApplication ? [] : variables.rights[i].map(r, {
        'verb': 'update', 'plugin': r.plugin, 'kind': r.kind, 'name': r.verb == 'create' ? string(object.metadata.name) : r.name,
        'group': r.group, 'resource': r.resource}))
    - name: forApplication
      expression: variables.toUpdate[0] + variables.toUpdate[1].filter(r, !(r in variables.toUpdate[0]))
    # One expression may ask the authorizer only twice, and the whole policy 28 times. So what a list of workloads calls
    # for is asked for all names at once, or else for up to 16 of them, in pairs.
    - name: forList
      expression: >-
        [size(variables.forSpec) > 2 ? variables.forSpec : []].map(named,
        named + (size(variables.forApplication) > 2 ? variables.forApplication.filter(r, !(r in named)) : []))[0]
    - name: anyName
      expression: >-
        [variables.forList[0]].all(first,
        variables.forList.all(r, r.verb == first.verb && r.group == first.group && r.resource == first.resource) &&
        authorizer.group(first.group).resource(first.resource).namespace(request.namespace).check(first.verb).allowed())
    - name: pair1
      expression: >-
        [0, 1].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair2
      expression: >-
        [2, 3].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair3
      expression: >-
        [4, 5].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair4
      expression: >-
        [6, 7].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair5
      expression: >-
        [8, 9].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair6
      expression: >-
        [10, 11].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair7
      expression: >-
        [12, 13].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: pair8
      expression: >-
        [14, 15].all(i, i >= size(variables.forList) || [variables.forList[i]].all(r,
        authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()))
    - name: inWords
      expression: >-
        [variables.forSpec, variables.forClaim, variables.forApplication, variables.forList].map(rights, rights.map(r, r.verb + (
        r.kind == '*/*' ? ' every resource, since the table templateKinds of this policy does not list the plugin "' + r.plugin + '"' :
        r.resource == '*' ? ' every resource of the API group "' + r.group + '", since the table resources of this policy does not list "' + r.kind + '"' :
        ' ' + r.resource + (r.group == '' ? '' : '.' + r.group) + (r.name == '' ? '' : ' "' + r.name + '"'))).join(', and to '))
    # The controller has this right, for the Rollouts of RolloutPlugins and for the status. It is in an API group of its
    # own, so that a role over all of argoproj.io does not give it.
    - name: exempt
      expression: >-
        authorizer.group('resourceplugin.argoproj.io').resource('workloads').namespace(request.namespace).check('manage').allowed()

  # Forbidden rather than Invalid, which "kubectl apply --force" answers by deleting the Rollout.
  validations:
    - expression: >-
        size(variables.forSpec) > 2 ||
        variables.forSpec.all(r, authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()) ||
        variables.exempt
      reason: Forbidden
      message: naming a workload needs the right to update it, and a template needs the right to create its kind
      messageExpression: >-
        'to name this workload, user "' + request.userInfo.username + '" needs the right in namespace "' + request.namespace + '" to ' + variables.inWords[0]
    - expression: >-
        size(variables.forClaim) <= 2 &&
        variables.forClaim.all(r, authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()) ||
        variables.exempt
      reason: Forbidden
      message: the annotation resourceplugin.argoproj.io/claim is the controller's, so leave it out
      messageExpression: >-
        'the annotation resourceplugin.argoproj.io/claim is the controller\'s, so leave it out: to set it, user "' +
        request.userInfo.username + '" needs the right in namespace "' + request.namespace + '" to ' + variables.inWords[1]
    - expression: >-
        size(variables.forApplication) > 2 ||
        variables.forApplication.all(r, authorizer.group(r.group).resource(r.resource).namespace(request.namespace).name(r.name).check(r.verb).allowed()) ||
        variables.exempt
      reason: Forbidden
      message: changing the application block needs the right to update the workload
      messageExpression: >-
        'to change the application block, user "' + request.userInfo.username + '" needs the right in namespace "' + request.namespace + '" to ' + variables.inWords[2]
    - expression: >-
        size(variables.forList) == 0 || variables.anyName || variables.exempt ||
        size(variables.forList) <= 16 && variables.pair1 && variables.pair2 && variables.pair3 && variables.pair4 &&
        variables.pair5 && variables.pair6 && variables.pair7 && variables.pair8
      reason: Forbidden
      message: listing workloads, or changing their application block, needs the right to update each of them
      messageExpression: >-
        'to list these workloads or change their application block, user "' + request.userInfo.username + '" needs the right in namespace "' +
        request.namespace + '" to ' + (size(variables.forList) <= 16 ? variables.inWords[3] :
        'update their kind under any name, since at most 16 are checked by name in one write')
    # The status has the last valid block and the actions that are owed, and the controller sends both. The match
    # condition has already passed over a write that leaves them as they are.
    - expression: request.?subResource.orValue('') != 'status' || variables.exempt
      reason: Forbidden
      message: status.resourcePlugin.application is the controller's, so leave it as it is, and patch the status rather than replace it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: argo-rollouts-resource-plugin-rights
  labels:
    app.kubernetes.io/part-of: argo-rollouts
spec:
  policyName: argo-rollouts-resource-plugin-rights
  validationActions: [Deny]
