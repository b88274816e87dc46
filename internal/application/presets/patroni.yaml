# PostgreSQL under Patroni, through its REST API.
connection: {port: 8008}
leader:
  http: {path: /leader}
checks:
  - name: caught-up
    http: {path: "/replica?lag=1MB"}
    pods: followers
handover:
  http:
    path: /switchover
    json: {leader: "{{pod.name}}"}
