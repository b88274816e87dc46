// Package reserve creates an object in two passes, so that the status names it before it exists. An AnalysisRun
// that was created but never recorded would have its verdict ignored.
package reserve

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Client is the part of a typed client that is needed.
type Client[T metav1.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// OrCreate creates the object under the reserved name, if that is its own with or without a separator and number.
// Otherwise it returns the first such name that is free, for the caller to store and pass in next time.
func OrCreate[T metav1.Object](ctx context.Context, client Client[T], object T, separator, reserved string) (string, error) {
	stem := object.GetName()
	if reserved == stem || strings.HasPrefix(reserved, stem+separator) {
		object.SetName(reserved)
		_, err := client.Create(ctx, object, metav1.CreateOptions{})
		return reserved, err
	}
	for name, attempt := stem, 1; ; name, attempt = fmt.Sprint(stem, separator, attempt), attempt+1 {
		if _, err := client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return name, nil
		} else if err != nil {
			return "", err
		}
	}
}
