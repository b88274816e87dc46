package api

// The marks of config.restore and config.prePull. They are stored state too.
const (
	// ConfigOfLabel identifies the workload that a copy of a ConfigMap or Secret, or the record of those, is kept for.
	ConfigOfLabel = prefix + "config-of"
	// CopyOfAnnotation, on such a copy, names its original.
	CopyOfAnnotation = prefix + "copy-of"
	// ConfigCopiesAnnotation is on a pod that reads copies, and on the revision that it was made from. It maps
	// "<kind>/<name>" of each original to the name of its copy, as JSON.
	ConfigCopiesAnnotation = prefix + "config-copies"
	// DerivedFromAnnotation, on that revision, names the one that it differs from only in reading the copies.
	DerivedFromAnnotation = prefix + "derived-from"

	// PrePullLabel identifies the workload that a pod pulls images for.
	PrePullLabel = prefix + "pre-pull"
)
