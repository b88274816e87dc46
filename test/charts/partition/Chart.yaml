# A StatefulSet that spells out the default strategy, with two Services.
apiVersion: v2
name: partition
version: 0.1.0
