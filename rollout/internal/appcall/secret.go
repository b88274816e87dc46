package appcall

// This file reads the Secret of a connection, and makes the TLS settings from it.

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
)

// secretLifetime is how long one read of the Secret serves. Watching it would mean caching every Secret.
const secretLifetime = 5 * time.Second

type cachedSecret struct {
	data   map[string][]byte
	err    error
	readAt time.Time
}

// readSecret returns nil for a connection without one.
func (s *sender) readSecret(ctx context.Context) (map[string][]byte, error) {
	name := s.connection.SecretName
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "" || time.Since(s.secret.readAt) < secretLifetime {
		return s.secret.data, s.secret.err
	}
	// Other calls share the result, so the end of this one must not spoil it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), actionTimeout)
	defer cancel()
	secret, err := s.kube.CoreV1().Secrets(s.namespace).Get(ctx, name, metav1.GetOptions{})
	s.secret = cachedSecret{readAt: time.Now()}
	switch {
	case apierrors.IsNotFound(err):
		s.secret.err = fmt.Errorf("there is no Secret %q in this namespace", name)
	case err != nil:
		s.secret.err = fmt.Errorf("reading Secret %q: %w", name, err)
	case secret.Labels[api.ApplicationSecretLabel] != "true":
		s.secret.err = fmt.Errorf("to allow its use, give Secret %q the label %s=true", name, api.ApplicationSecretLabel)
	default:
		s.secret.data = secret.Data
	}
	return s.secret.data, s.secret.err
}

// tlsFor returns nil for a port that is called in the clear.
func tlsFor(spec *pluginapi.TLS, port int32, podIP string, secret map[string][]byte, lookup application.Lookup) (*tls.Config, error) {
	if spec == nil || (len(spec.Ports) > 0 && !slices.Contains(spec.Ports, port)) {
		return nil, nil
	}
	serverName, err := application.Expand(spec.ServerName, lookup)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{ServerName: cmp.Or(serverName, podIP), MinVersion: tls.VersionTLS12}
	if authority, given := secret[corev1.ServiceAccountRootCAKey]; given {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("the Secret's ca.crt has no certificate in PEM")
		}
	}
	if certificate, given := secret[corev1.TLSCertKey]; given {
		pair, err := tls.X509KeyPair(certificate, secret[corev1.TLSPrivateKeyKey])
		if err != nil {
			return nil, errors.New("the Secret's tls.crt and tls.key are not a certificate and its key in PEM")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
