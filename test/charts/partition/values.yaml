tag: v1
partition: 0
