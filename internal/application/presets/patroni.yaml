# PostgreSQL under Patroni, through its REST API. Each member must have its pod's name.
connection: {port: 8008}
leader:
  http: {path: /leader}
checks:
  # The lag is counted from the position that the leader last published, up to two of its loops ago. A replica that
  # keeps up is past that however much is written, so the margin can be as small as two pages of the log.
  - name: caught-up
    http: {path: "/replica?lag=16kB"}
    pods: followers
handover:
  # No candidate is named, since in synchronous mode Patroni refuses any but its own choice. The leader goes last, so
  # every replica is on the wanted revision.
  http:
    path: /switchover
    json: {leader: "{{pod.name}}"}
