package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const controllerManager = "kube-controller-manager"

var kubeControllers = []string{
	"statefulset", "daemonset", "deployment", "replicaset", "job", "disruption", "endpointslice",
	"garbagecollector", "podgc", "namespace", "serviceaccount", "clusterrole-aggregation", "resourcequota",
	"persistentvolume-binder", "pvc-protection", "pv-protection", "horizontalpodautoscaling",
}

// Simulated nodes do without these: they send no heartbeats, and tests set their conditions themselves.
var realNodeControllers = []string{"nodelifecycle", "taint-eviction-controller", "root-ca-cert-publisher"}

// ServiceRange holds the addresses of Services. The API server's own has the first.
const ServiceRange, apiServiceIP = "10.96.0.0/16", "10.96.0.1"

var assetEnvironment = []string{
	// Memory is cheaper here than the collector's CPU.
	"GOGC=400",
	// The API server cannot ask an old etcd for its progress, and would refuse to watch a kind that has been quiet.
	// A new etcd refuses this as a flag, but ignores it as a variable.
	"ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=1s",
}

// controllersGroup is that of service accounts, which only the controllers under test use.
const controllersGroup = "system:serviceaccounts"

// auditPolicy records the requests of one group.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  userGroups: [%q]
`

// The scheduler's own client limit of 50 requests a second would set the pace of large tests.
const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: 2000, burst: 4000}
podMaxBackoffSeconds: 1
`

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) write(name string, content []byte) error {
	return os.WriteFile(c.path(name), content, 0o600)
}

// writeCredentials makes the server's certificate, the key that signs tokens and the administrator's kubeconfig.
func (c *Cluster) writeCredentials(address string, port int) error {
	server := "https://" + net.JoinHostPort(address, strconv.Itoa(port))
	certificate, key, certErr := cert.GenerateSelfSignedCertKey(address, []net.IP{net.ParseIP(apiServiceIP)}, []string{"localhost"})
	signingKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	pair, pairErr := tls.X509KeyPair(certificate, key)
	c.Certificate, c.authority = pair, certificate
	token := rand.Text()
	return errors.Join(certErr, keyErr, pairErr,
		c.write("server.crt", certificate),
		c.write("server.key", key),
		c.write("signing.key", signingKey),
		c.write("tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		c.writeKubeconfig(c.Kubeconfig, server, token, "default"),
	)
}

// KubeconfigFor writes an administrator's kubeconfig that defaults to the namespace, and returns its path.
func (c *Cluster) KubeconfigFor(namespace string) (string, error) {
	file := c.path("kubeconfig-" + namespace)
	return file, c.writeKubeconfig(file, c.Config.Host, c.Config.BearerToken, namespace)
}

func (c *Cluster) writeKubeconfig(file, server, token, namespace string) error {
	const name = "test"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: c.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, file)
}

func (c *Cluster) startAsset(name string, args ...string) error {
	command := exec.Command(filepath.Join(c.assets, name), args...)
	command.Env = append(os.Environ(), assetEnvironment...)
	process, err := StartProcess(command, c.path(name+".log"))
	if err == nil {
		c.controlPlane = append(c.controlPlane, process)
	}
	return err
}

func (c *Cluster) startEtcd() (string, error) {
	clientPort, clientErr := FreePort()
	peerPort, peerErr := FreePort()
	if err := errors.Join(clientErr, peerErr); err != nil {
		return "", err
	}
	client, peer := "http://"+loopback(clientPort), "http://"+loopback(peerPort)
	return client, c.startAsset("etcd",
		"--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--logger=zap", "--log-level=error",
		"--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
}

func (c *Cluster) startAPIServer(ctx context.Context, options Options) error {
	etcd, etcdErr := c.startEtcd()
	port, portErr := FreePort()
	if err := errors.Join(etcdErr, portErr); err != nil {
		return err
	}
	address := cmp.Or(options.RealNodesAddress, "127.0.0.1")
	if err := errors.Join(c.writeCredentials(address, port), c.connect()); err != nil {
		return err
	}
	args := []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + address, "--advertise-address=" + address, "--secure-port=" + strconv.Itoa(port),
		"--service-cluster-ip-range=" + ServiceRange,
		"--tls-cert-file=" + c.path("server.crt"), "--tls-private-key-file=" + c.path("server.key"),
		"--token-auth-file=" + c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=test", "--service-account-key-file=" + c.path("signing.key"),
		"--service-account-signing-key-file=" + c.path("signing.key"),
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--allow-privileged", "--enable-priority-and-fairness=false", "--profiling=false",
		"--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--feature-gates=" + options.FeatureGates,
	}
	if options.hasRealNodes() {
		args = append(args, "--kubelet-preferred-address-types=InternalIP")
	} else {
		// A Service cannot lead to loopback, and only the node lifecycle controller would lift the taint of new nodes.
		args = append(args, "--endpoint-reconciler-type=none", "--disable-admission-plugins=TaintNodesByCondition")
	}
	if options.Audit {
		c.AuditLog = c.path("audit.log")
		group := controllersGroup
		if options.AuditEveryone {
			group = "system:authenticated"
		}
		if err := c.write("audit.yaml", fmt.Appendf(nil, auditPolicy, group)); err != nil {
			return err
		}
		args = append(args, "--audit-policy-file="+c.path("audit.yaml"), "--audit-log-path="+c.AuditLog, "--audit-log-maxsize=10000")
	}
	if err := c.startAsset("kube-apiserver", append(args, options.APIServerArgs...)...); err != nil {
		return err
	}
	return c.await(ctx, "the API server", func(ctx context.Context) error {
		return c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (c *Cluster) startKubeControllers(options Options) error {
	return errors.Join(
		c.write("scheduler.yaml", fmt.Appendf(nil, schedulerConfig, c.Kubeconfig)),
		c.startAsset("kube-scheduler", "--config="+c.path("scheduler.yaml"), "--secure-port=0", "--feature-gates="+options.FeatureGates),
		c.startControllerManager(),
	)
}

func (c *Cluster) startControllerManager() error {
	controllers := kubeControllers
	if c.options.hasRealNodes() {
		controllers = slices.Concat(controllers, realNodeControllers)
	}
	return c.startAsset(controllerManager,
		"--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers="+strings.Join(controllers, ","), "--kube-api-qps=2000", "--kube-api-burst=4000",
		"--horizontal-pod-autoscaler-sync-period=1s", "--node-monitor-grace-period=20s", "--root-ca-file="+c.path("server.crt"),
		"--flex-volume-plugin-dir="+c.path("flexvolume"), "--feature-gates="+c.options.FeatureGates)
}

// WithoutControllerManager does the work while Kubernetes' own controllers are down. They then start with fresh
// caches, and so see all of it at once. No other test may be running.
func (c *Cluster) WithoutControllerManager(work func()) error {
	at := slices.IndexFunc(c.controlPlane, func(process *Process) bool { return filepath.Base(process.command.Path) == controllerManager })
	c.controlPlane[at].Kill()
	c.controlPlane = slices.Delete(c.controlPlane, at, at+1)
	work()
	return c.startControllerManager()
}
