# What Argo CD needs to know about resource plugins:
#   kubectl patch configmap argocd-cm -n argocd --patch-file manifests/gitops/argocd-cm.yaml
# It replaces the keys below, so first merge in any that you have set yourself. docs/gitops.md explains the result.
data:
  # Argo CD compares what is left of both sides after these removals. The first of each list removes the hold from a
  # workload that has one. The others remove the values that a chart declares and the hold stands in for.
  resource.customizations.ignoreDifferences.apps_StatefulSet: |
    jqPathExpressions:
      - select(.metadata.annotations["resourceplugin.argoproj.io/original-update-strategy"]) | .spec.updateStrategy.rollingUpdate.partition
      - .spec.updateStrategy.rollingUpdate | select(.partition == 0) | .partition
      - .spec.updateStrategy | select(.type == "OnDelete")
  resource.customizations.ignoreDifferences.apps_DaemonSet: |
    jqPathExpressions:
      - select(.metadata.annotations["resourceplugin.argoproj.io/original-update-strategy"]) | .spec.updateStrategy.type
      - .spec.updateStrategy | select(.type == "RollingUpdate") | .type
  resource.customizations.ignoreDifferences._Service: |
    jsonPointers:
      - /spec/selector/controller-revision-hash
      - /spec/selector/rollouts-pod-template-hash

  # A script sees one object only, and a sync may pass the Rollout on its status from before the new template. So it is
  # the workload that keeps later waves waiting, and that fails the sync on an abort. These two scripts need Lua's string
  # library. They also replace Argo CD's own check for the workloads that have no Rollout.
  resource.customizations.useOpenLibs.apps_StatefulSet: "true"
  resource.customizations.useOpenLibs.apps_DaemonSet: "true"
  resource.customizations.health.apps_StatefulSet: |
    local marks, status, strategy = obj.metadata.annotations or {}, obj.status or {}, obj.spec.updateStrategy or {}
    local rollout, checkpoint = marks["resourceplugin.argoproj.io/rollout"], marks["resourceplugin.argoproj.io/checkpoint"]
    local original = marks["resourceplugin.argoproj.io/original-update-strategy"]
    local leftOn = (obj.metadata.labels or {})["resourceplugin.argoproj.io/managed"] == "left-on"
    local replicas, updated, ready = obj.spec.replicas or 1, status.updatedReplicas or 0, status.readyReplicas or 0
    local partition = (strategy.rollingUpdate or {}).partition or 0
    local stillHeld = partition >= 1073741824 or (partition > 0 and marks["resourceplugin.argoproj.io/opened"])

    if not rollout and original and (leftOn or stillHeld) then
      return {status = "Degraded", message = "Held, but its Rollout has gone. Create that again, or run: kubectl argo rollouts release " .. obj.metadata.name}
    elseif (status.observedGeneration or 0) < obj.metadata.generation then
      return {status = "Progressing", message = "Kubernetes has yet to see the latest change"}
    elseif rollout and checkpoint and string.find(checkpoint, '"aborted":true', 1, true) then
      return {status = "Degraded", message = "Rollout " .. rollout .. " has aborted the update"}
    elseif rollout and checkpoint then
      -- Suspended is the mildest verdict short of Healthy, so the Rollout's own is the one that the application shows.
      return {status = "Suspended", message = "Rollout " .. rollout .. " has an update under way"}
    elseif rollout and (updated < replicas or status.currentRevision ~= status.updateRevision) then
      return {status = "Progressing", message = "Waiting for Rollout " .. rollout .. ": " .. updated .. " of " .. replicas .. " pods are on the template"}
    elseif ready < replicas then
      return {status = "Progressing", message = ready .. " of " .. replicas .. " pods are ready"}
    elseif strategy.type ~= "OnDelete" and updated < replicas - partition then
      return {status = "Progressing", message = updated .. " of " .. (replicas - partition) .. " pods are updated"}
    end
    return {status = "Healthy"}
  resource.customizations.health.apps_DaemonSet: |
    local marks, status = obj.metadata.annotations or {}, obj.status or {}
    local rollout, checkpoint = marks["resourceplugin.argoproj.io/rollout"], marks["resourceplugin.argoproj.io/checkpoint"]
    local original = marks["resourceplugin.argoproj.io/original-update-strategy"]
    local leftOn = (obj.metadata.labels or {})["resourceplugin.argoproj.io/managed"] == "left-on"
    local nodes, updated, available = status.desiredNumberScheduled or 0, status.updatedNumberScheduled or 0, status.numberAvailable or 0
    local onDelete = (obj.spec.updateStrategy or {}).type == "OnDelete"
    local rolledBefore = original and string.find(original, "RollingUpdate", 1, true)

    if not rollout and original and (leftOn or (onDelete and rolledBefore)) then
      return {status = "Degraded", message = "Held, but its Rollout has gone. Create that again, or run: kubectl argo rollouts release " .. obj.metadata.name}
    elseif (status.observedGeneration or 0) < obj.metadata.generation then
      return {status = "Progressing", message = "Kubernetes has yet to see the latest change"}
    elseif rollout and checkpoint and string.find(checkpoint, '"aborted":true', 1, true) then
      return {status = "Degraded", message = "Rollout " .. rollout .. " has aborted the update"}
    elseif rollout and checkpoint then
      return {status = "Suspended", message = "Rollout " .. rollout .. " has an update under way"}
    elseif rollout and updated < nodes then
      return {status = "Progressing", message = "Waiting for Rollout " .. rollout .. ": " .. updated .. " of " .. nodes .. " pods are on the template"}
    elseif not onDelete and (updated < nodes or available < nodes) then
      return {status = "Progressing", message = updated .. " of " .. nodes .. " pods are updated, and " .. available .. " available"}
    end
    return {status = "Healthy"}

  resource.customizations.health.argoproj.io_Rollout: |
    local status, marks = obj.status or {}, obj.metadata.annotations or {}
    local workloadGeneration = obj.spec.workloadRef and marks["rollout.argoproj.io/workload-generation"]
    local isCurrent = tonumber(status.observedGeneration or "") == obj.metadata.generation and
      (not workloadGeneration or workloadGeneration == status.workloadObservedGeneration)
    if not isCurrent or not status.phase then
      return {status = "Progressing", message = "The controller has yet to see the latest change"}
    end
    local message = status.message
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "HoldContested" and not message then
        message = condition.message
      end
    end
    return {status = status.phase == "Paused" and "Suspended" or status.phase, message = message}
  resource.customizations.health.argoproj.io_RolloutPlugin: |
    local status = obj.status or {}
    local health = {Successful = "Healthy", Paused = "Suspended", Failed = "Degraded", Progressing = "Progressing"}
    if status.observedGeneration ~= obj.metadata.generation or not health[status.phase or ""] then
      return {status = "Progressing", message = "The controller has yet to see the latest change"}
    end
    return {status = health[status.phase], message = status.message}

  # Each action leaves a request in the status, which the controller passes on to the Rollout.
  resource.customizations.actions.argoproj.io_RolloutPlugin: |
    discovery.lua: |
      local status = obj.status or {}
      local updating, failed = status.stableRevision ~= status.updatedRevision, status.phase == "Failed"
      return {
        abort = {disabled = not updating},
        pause = {disabled = not updating or failed},
        ["promote-full"] = {disabled = not updating},
        restart = {disabled = not status.stableRevision},
        resume = {disabled = status.phase ~= "Paused"},
        retry = {disabled = not updating or not failed},
      }
    definitions:
      - name: abort
        action.lua: |
          obj.status.request = {action = "abort"}
          return obj
      - name: pause
        action.lua: |
          obj.status.request = {action = "pause"}
          return obj
      - name: promote-full
        action.lua: |
          obj.status.request = {action = "promote-full", revision = obj.status.updatedRevision}
          return obj
      - name: restart
        action.lua: |
          obj.status.request = {action = "restart"}
          return obj
      - name: resume
        action.lua: |
          obj.status.request = {action = "resume", revision = obj.status.updatedRevision, stepIndex = obj.status.currentStepIndex}
          return obj
      - name: retry
        action.lua: |
          obj.status.request = {action = "retry", revision = obj.status.updatedRevision}
          return obj
