# Redis 6.2 or later: one primary and its replicas, without Sentinel or cluster mode.
connection: {port: 6379}
leader:
  tcp: {send: "INFO replication\r\nQUIT\r\n"}
  # A primary calls itself a replica before its successor has been told to take over.
  condition: result contains "role:master" || result contains "master_failover_state:failover-in-progress"
checks:
  # The link is down until a replica has loaded its copy of the data. GETACK has it confirm its position to the primary
  # now, and not within a second. The checks run right after a handover, whose pause of writes waits for just that.
  - name: caught-up
    tcp: {send: "REPLCONF GETACK *\r\nINFO replication\r\nQUIT\r\n"}
    condition: result contains "master_link_status:up"
    pods: followers
  # Only the primary can tell that a replica lags. PUBLISH is replicated and stores nothing, and WAIT counts the replicas
  # that confirm it within 100 ms. That must be all of them.
  - name: replicas-keep-up
    tcp: {send: "PUBLISH argo-rollouts ping\r\nWAIT 1000 100\r\nINFO replication\r\nQUIT\r\n"}
    condition: >-
      let replicas = split(split(result + "connected_slaves:none", "connected_slaves:")[1], "\r")[0];
      result matches ":\\d+\r\n:" + replicas + "\r\n"
    pods: leaders
    # The replica that lags may be the very canary that an abort wants to remove.
    timeout: 10s
handover:
  # Redis refuses the first FAILOVER if it knows the successor by another address or port, or through another replica.
  # The second then lets it choose. Writes pause until a replica has confirmed them all.
  tcp:
    send: "FAILOVER TO {{successor.address}} 6379 TIMEOUT 2000\r\nFAILOVER TIMEOUT 2000\r\nINFO replication\r\nQUIT\r\n"
  condition: result matches "role:slave|master_failover_state:waiting-for-sync"
