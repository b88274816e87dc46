# Helm keeps a release in a Secret of at most 1 MiB, with the chart's own files but not those of its subcharts. There is
# room for the CRDs only once.
apiVersion: v2
name: crds
version: 1.0.0
