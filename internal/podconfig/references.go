// Package podconfig finds the ConfigMaps and Secrets that a pod reads, and points a pod template at copies of them.
package podconfig

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// The kinds of Object.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// Object names a ConfigMap or Secret as "<kind>/<name>". It is stored in this form.
type Object string

// Named returns the Object of a kind and a name.
func Named(kind, name string) Object { return Object(kind + "/" + name) }

// Kind is ConfigMap or Secret.
func (o Object) Kind() string {
	kind, _, _ := strings.Cut(string(o), "/")
	return kind
}

// Name is the object's name.
func (o Object) Name() string {
	_, name, _ := strings.Cut(string(o), "/")
	return name
}

// String is for messages.
func (o Object) String() string { return o.Kind() + " " + o.Name() }

// Reference is one place where a pod reads an object.
type Reference struct {
	Object Object
	// Keys are those that it names. It reads all if it names none.
	Keys []string
	// Optional says that the pod starts without the object or its keys.
	Optional bool
	// ReadAtStart says that a running pod sees no later change.
	ReadAtStart bool

	// name is the field of the pod's spec that has the object's name.
	name *string
}

// References lists the pod's references. A volume that nothing mounts has none, since a kubelet never sets it up.
func References(spec *corev1.PodSpec) []Reference {
	var references []Reference
	for _, volume := range spec.Volumes {
		mounted, readAtStart := mountsOf(spec, volume.Name)
		for _, reference := range volumeReferences(volume.VolumeSource) {
			if reference.ReadAtStart = readAtStart; mounted {
				references = append(references, reference)
			}
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, reference := range environmentReferences(container) {
			reference.ReadAtStart = true
			references = append(references, reference)
		}
	}
	return references
}

// Names lists the objects of one kind that the pod reads, in order and each once.
func Names(spec *corev1.PodSpec, kind string) []string {
	var names []string
	for _, reference := range References(spec) {
		if reference.Object.Kind() == kind {
			names = append(names, reference.Object.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mountsOf reports whether any container mounts the volume, and whether one of them reads it only when it starts.
func mountsOf(spec *corev1.PodSpec, volume string) (mounted, readAtStart bool) {
	for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		endsBeforeThePodRuns := i < len(spec.InitContainers) && ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				mounted = true
				readAtStart = readAtStart || endsBeforeThePodRuns || mount.SubPath != "" || mount.SubPathExpr != ""
			}
		}
	}
	return mounted, readAtStart
}

func volumeReferences(volume corev1.VolumeSource) (references []Reference) {
	if source := volume.ConfigMap; source != nil {
		references = append(references, newReference(ConfigMap, &source.Name, source.Optional, keysOf(source.Items)...))
	}
	if source := volume.Secret; source != nil {
		references = append(references, newReference(Secret, &source.SecretName, source.Optional, keysOf(source.Items)...))
	}
	for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if source := projection.ConfigMap; source != nil {
			references = append(references, newReference(ConfigMap, &source.Name, source.Optional, keysOf(source.Items)...))
		}
		if source := projection.Secret; source != nil {
			references = append(references, newReference(Secret, &source.Name, source.Optional, keysOf(source.Items)...))
		}
	}
	return references
}

func environmentReferences(container corev1.Container) (references []Reference) {
	for _, from := range container.EnvFrom {
		if source := from.ConfigMapRef; source != nil {
			references = append(references, newReference(ConfigMap, &source.Name, source.Optional))
		}
		if source := from.SecretRef; source != nil {
			references = append(references, newReference(Secret, &source.Name, source.Optional))
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source := from.ConfigMapKeyRef; source != nil {
			references = append(references, newReference(ConfigMap, &source.Name, source.Optional, source.Key))
		}
		if source := from.SecretKeyRef; source != nil {
			references = append(references, newReference(Secret, &source.Name, source.Optional, source.Key))
		}
	}
	return references
}

func newReference(kind string, name *string, optional *bool, keys ...string) Reference {
	return Reference{Object: Named(kind, *name), Keys: keys, Optional: ptr.Deref(optional, false), name: name}
}

func keysOf(items []corev1.KeyToPath) (keys []string) {
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}
