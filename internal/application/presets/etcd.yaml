# etcd 3.4 or later, through the JSON gateway on its client port.
connection: {port: 2379}
leader:
  http: {method: POST, path: /v3/maintenance/status}
  condition: result.leader == result.header.member_id
checks:
  # This makes a linearizable read, which a member answers only once it has applied all that the leader has committed.
  - name: caught-up
    http: {path: /health}
    condition: result.health == "true"
handover:
  http:
    path: /v3/maintenance/transfer-leadership
    json: {targetID: "{{successor.result.header.member_id}}"}
