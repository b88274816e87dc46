package podconfig

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/watch"
	"github.com/argoproj-labs/rollouts-resource-plugin/resourceplugin"
)

// Absent is the version of an object that does not exist.
const Absent = "absent"

// Content is what a pod would read from an object. It must not be changed.
type Content struct {
	// Version changes whenever the data does. That of a ConfigMap is a digest. That of a Secret says nothing about the
	// data, since it is stored where more people can read it, and so it also changes with the Secret's metadata.
	Version string
	// Text has a ConfigMap's data. Binary has its binaryData, or a Secret's data.
	Text   map[string]string
	Binary map[string][]byte
	// Written is the latest write that may have been to the data.
	Written time.Time
}

// Exists is false for an absent object.
func (c Content) Exists() bool { return c.Version != Absent }

// Has reports whether the object has a key.
func (c Content) Has(key string) bool {
	_, isText := c.Text[key]
	_, isBinary := c.Binary[key]
	return isText || isBinary
}

// SameAs reports whether a pod would read the same from both.
func (c Content) SameAs(other Content) bool {
	return c.Exists() == other.Exists() && equality.Semantic.DeepEqual(c.Text, other.Text) && equality.Semantic.DeepEqual(c.Binary, other.Binary)
}

// Watch is the watch of this one object.
func (o Object) Watch() resourceplugin.Watch {
	return resourceplugin.Watch{APIVersion: "v1", Kind: o.Kind(), Name: o.Name()}
}

// Read returns an object's content, from a cache if a Rollout watches it.
func Read(ctx context.Context, source watch.Source, namespace string, object Object) (Content, error) {
	if object.Kind() == Secret {
		secret, found, err := watch.Secrets.Only(namespace, object.Name()).Get(ctx, source, namespace, object.Name())
		if !found {
			return Content{Version: Absent}, err
		}
		return Content{Version: string(secret.UID) + "/" + secret.ResourceVersion, Binary: secret.Data, Written: lastWrite(secret)}, nil
	}
	configMap, found, err := watch.ConfigMaps.Only(namespace, object.Name()).Get(ctx, source, namespace, object.Name())
	if !found {
		return Content{Version: Absent}, err
	}
	return Content{Version: digestOf(configMap), Text: configMap.Data, Binary: configMap.BinaryData, Written: lastWrite(configMap)}, nil
}

// digestOf gives values that are stored in clusters, so they must never change.
func digestOf(configMap *corev1.ConfigMap) string {
	hash := sha256.New()
	utilruntime.Must(json.NewEncoder(hash).Encode(struct {
		Text   map[string]string `json:"data,omitempty"`
		Binary map[string][]byte `json:"binaryData,omitempty"`
	}{configMap.Data, configMap.BinaryData}))
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func lastWrite(object metav1.Object) time.Time {
	last := object.GetCreationTimestamp().Time
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}
