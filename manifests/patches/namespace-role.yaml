# A JSON patch that makes a Role of the ClusterRole in rbac/controller.yaml. A Role cannot grant access to nodes.
- {op: replace, path: /kind, value: Role}
- {op: test, path: /rules/0/resources, value: [nodes]}
- {op: remove, path: /rules/0}
