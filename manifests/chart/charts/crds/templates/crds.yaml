{{- /* The CRDs are a template so that an upgrade changes them. Their annotations keep every tool from deleting them. */}}
{{ .Files.Get "crds.yaml" }}
