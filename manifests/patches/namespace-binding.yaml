# A JSON patch that makes the binding in rbac/controller.yaml one for whichever namespace it is applied to.
- {op: replace, path: /kind, value: RoleBinding}
- {op: replace, path: /roleRef/kind, value: Role}
- {op: remove, path: /subjects/0/namespace}
