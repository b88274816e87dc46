# Redis 6.2 or later: one primary and its replicas.
connection: {port: 6379}
leader:
  tcp: {send: "INFO replication\r\nQUIT\r\n"}
  condition: result contains "role:master"
checks:
  - name: caught-up
    tcp: {send: "INFO replication\r\nQUIT\r\n"}
    condition: result contains "master_link_status:up"
    pods: followers
handover:
  tcp: {send: "FAILOVER TIMEOUT 5000\r\nQUIT\r\n"}
  condition: not (result contains "-ERR")
