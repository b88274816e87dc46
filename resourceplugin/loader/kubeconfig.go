package loader

import (
	"net/http"
	"path/filepath"

	"github.com/argoproj/argo-rollouts/utils/defaults"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// writeKubeconfig saves the controller's effective connection, after flags such as --context and --as.
func writeKubeconfig(config *rest.Config, path string) error {
	cluster := &clientcmdapi.Cluster{
		Server:                config.Host,
		TLSServerName:         config.ServerName,
		InsecureSkipTLSVerify: config.Insecure,
		DisableCompression:    config.DisableCompression,
	}
	cluster.CertificateAuthority, cluster.CertificateAuthorityData = fileOrData(config.CAFile, config.CAData)
	if request, err := http.NewRequest(http.MethodGet, config.Host, nil); err == nil && config.Proxy != nil { //nolint:noctx // never sent
		if proxy, err := config.Proxy(request); err == nil && proxy != nil {
			cluster.ProxyURL = proxy.String()
		}
	}

	user := &clientcmdapi.AuthInfo{
		Username:             config.Username,
		Password:             config.Password,
		Impersonate:          config.Impersonate.UserName,
		ImpersonateUID:       config.Impersonate.UID,
		ImpersonateGroups:    config.Impersonate.Groups,
		ImpersonateUserExtra: config.Impersonate.Extra,
		AuthProvider:         config.AuthProvider,
		Exec:                 config.ExecProvider,
	}
	user.ClientCertificate, user.ClientCertificateData = fileOrData(config.CertFile, config.CertData)
	user.ClientKey, user.ClientKeyData = fileOrData(config.KeyFile, config.KeyData)
	var token []byte
	user.TokenFile, token = fileOrData(config.BearerTokenFile, []byte(config.BearerToken))
	user.Token = string(token)

	const name = "controller"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: defaults.Namespace()}},
		CurrentContext: name,
	}, path)
}

// fileOrData prefers the file, whose content may be rotated. A kubeconfig may not have both.
func fileOrData(file string, data []byte) (string, []byte) {
	if file == "" {
		return "", data
	}
	if absolute, err := filepath.Abs(file); err == nil {
		file = absolute
	}
	return file, nil
}
