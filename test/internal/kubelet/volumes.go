package kubelet

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

func (k *Kubelet) claimChanged(claim *corev1.PersistentVolumeClaim) {
	k.queue.Add(task{ObjectName: cache.MetaObjectToName(claim), claim: true})
}

// syncClaim provisions a volume for a claim of any storage class. The controller manager then binds the two.
func (k *Kubelet) syncClaim(ctx context.Context, t task) error {
	claim, err := k.claims.PersistentVolumeClaims(t.Namespace).Get(t.Name)
	if err != nil || claim.Spec.VolumeName != "" {
		return err
	}
	name := "pvc-" + string(claim.UID)
	_, err = k.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:         &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			Capacity:         claim.Spec.Resources.Requests,
			AccessModes:      claim.Spec.AccessModes,
			VolumeMode:       claim.Spec.VolumeMode,
			StorageClassName: ptr.Deref(claim.Spec.StorageClassName, ""),
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "kubelet.test", VolumeHandle: name},
			},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
