tag: v1
