package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// runLint returns what lint prints for a file, which it gets on standard input.
func runLint(content string, flags ...string) (string, error) {
	var output strings.Builder
	command := NewCommand(genericiooptions.IOStreams{In: strings.NewReader(content), Out: &output, ErrOut: &output})
	command.SetArgs(append([]string{"lint", "-f", "-", "--kubeconfig", "no-such-file"}, flags...))
	command.SilenceErrors = true
	err := command.Execute()
	return output.String(), err
}

const (
	probe    = "readinessProbe: {tcpSocket: {port: 5432}}"
	minReady = "minReadySeconds: 10"
	podSpec  = `
  ` + minReady + `
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db:1, ` + probe + `}]
`
	reference = "workloadRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}"
	canary    = "canary: {stableService: stable, steps: [{setWeight: 20}, {pause: {}}]}"
	header    = "---\napiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: db}\nspec:\n  strategy: {" + canary + "}\n"

	referring     = header + "  resourcePlugin: {name: statefulset, " + reference + "}\n"
	plainRef      = header + "  resourcePlugin: {name: statefulset}\n  " + reference + "\n"
	templated     = header + "  resourcePlugin: {name: statefulset}" + podSpec
	ordinary      = header + podSpec
	rolloutPlugin = "---\napiVersion: argoproj.io/v1alpha1\nkind: RolloutPlugin\nmetadata: {name: db}\nspec:\n  plugin: {name: statefulset-plugin}\n  " + reference + "\n  strategy: {" + canary + "}\n"
	statefulSet   = "---\napiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec:\n  replicas: 3\n  serviceName: peers" + podSpec
	service       = "---\napiVersion: v1\nkind: Service\nmetadata: {name: stable}\nspec: {selector: {app: db}}\n"
	ingress       = "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web}\n" +
		"spec: {rules: [{http: {paths: [{pathType: Prefix, path: /, backend: {service: {name: stable}}}]}}]}\n"
	virtualService = "---\napiVersion: networking.istio.io/v1\nkind: VirtualService\nmetadata: {name: web}\n" +
		"spec: {http: [{name: main, route: [{destination: {host: stable}, weight: 100}, {destination: {host: trial}}]}]}\n"

	partition = "  updateStrategy: {rollingUpdate: {partition: 0}}\n"
	claims    = "volumeClaimTemplates: [{metadata: {name: data}}]"
)

func with(text string, oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(text) }

func configured(text, config string) string {
	return with(text, "name: statefulset", "config: {"+config+"}, name: statefulset")
}

// reading has the pod read the ConfigMap "settings" and the Secret "keys".
func reading(text string) string {
	return with(text, probe, probe+", envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]")
}

// listing names the StatefulSets db and other, the second of which is otherSet.
var (
	listing  = with(referring, "stableService: stable, ", "", reference, "workloadRefs: [{apiVersion: apps/v1, kind: StatefulSet, name: db}, {apiVersion: apps/v1, kind: StatefulSet, name: other}]")
	otherSet = with(statefulSet, "{name: db}", "{name: other}", "app: db", "app: other")
)

func routed(router string) string {
	return with(referring, "stableService:", "trafficRouting: {"+router+"}, canaryService: trial, stableService:")
}

func asDaemonSet(text string) string {
	return with(text, "StatefulSet", "DaemonSet", "statefulset", "daemonset", "\n  replicas: 3\n  serviceName: peers", "")
}

func TestLintIsSilentOnGoodFiles(t *testing.T) {
	for name, content := range map[string]string{
		"resourcePlugin.workloadRef":       referring + statefulSet + service,
		"spec.workloadRef":                 statefulSet + plainRef,
		"template":                         templated + "  replicas: 3\n",
		"RolloutPlugin":                    rolloutPlugin + statefulSet,
		"DaemonSet":                        asDaemonSet(referring + statefulSet),
		"minReadySeconds on the Rollout":   referring + "  " + minReady + "\n" + with(statefulSet, minReady, ""),
		"no workload in the file":          referring,
		"another plugin":                   with(referring, "statefulset", "acme/fleet, config: {any: thing}"),
		"beside an ordinary Rollout":       referring + with(ordinary, "name: db}", "name: web}") + service,
		"claims with onAbort":              configured(referring, "onAbort: rollback") + statefulSet + "  " + claims,
		"several pods of a Parallel set":   configured(referring, "maxUnavailable: 2") + statefulSet + "  podManagementPolicy: Parallel",
		"the same from a template":         configured(templated, "maxUnavailable: 2, podManagementPolicy: Parallel"),
		"a percentage that is one pod":     configured(referring, "maxUnavailable: 50%") + statefulSet,
		"a list":                           listing + statefulSet + otherSet,
		"restore of all":                   configured(referring, `restore: {configMaps: ["*"], secrets: [keys]}`) + reading(statefulSet),
		"restore declined":                 configured(referring, "restore: {configMaps: []}") + reading(statefulSet),
		"restore of what one member reads": configured(listing, "restore: {configMaps: [settings]}") + statefulSet + reading(otherSet),
		"restore with no workload to see":  configured(referring, "restore: {configMaps: [settings]}"),
		"saved from a cluster":             referring + "status: {resourcePlugin: {workloadUID: a}}\n",
		"namespace left to the apply":      with(referring, "kind: StatefulSet,", "kind: StatefulSet, namespace: prod,"),
		"namesake in other namespace":      with(referring, "a: {name: db}", "a: {name: db, namespace: a}") + with(statefulSet, "{name: db}", "{name: db, namespace: b}") + partition,
		"Ingress to the stable side":       routed("nginx: {stableIngress: web}") + ingress,
		"VirtualService to both sides":     routed("istio: {virtualService: {name: web}}") + virtualService,
	} {
		output, err := runLint(content)
		assert.NoError(t, err, name)
		assert.Empty(t, output, name)
	}
}

func TestLintWarns(t *testing.T) {
	for warning, content := range map[string]string{
		"declares spec.updateStrategy.rollingUpdate.partition":    referring + statefulSet + partition,
		"declares spec.updateStrategy.type: OnDelete":             plainRef + statefulSet + "  updateStrategy: {type: OnDelete}",
		`DaemonSet "db" declares spec.updateStrategy.type`:        asDaemonSet(referring+statefulSet) + "  updateStrategy: {type: RollingUpdate}",
		`StatefulSet "db" has no readiness probe`:                 referring + with(statefulSet, probe, ""),
		`DaemonSet "db" has no readiness probe`:                   asDaemonSet(with(templated, probe, "")),
		"set spec.resourcePlugin.config.onAbort":                  referring + statefulSet + "  " + claims,
		"set spec.plugin.config.onAbort":                          rolloutPlugin + statefulSet + "  " + claims,
		`StatefulSet "db" has no minReadySeconds`:                 referring + with(statefulSet, minReady, ""),
		`DaemonSet "db" has no minReadySeconds`:                   asDaemonSet(with(templated, minReady, "")),
		"has volume claims":                                       configured(templated, claims),
		"spec.replicas has no effect":                             referring + "  replicas: 3\n" + statefulSet,
		`"db" is not in the file and was not checked, but "bd"`:   referring + with(statefulSet, "{name: db}", "{name: bd}"),
		"spec.resourcePlugin.config.maxUnavailable has no effect": configured(referring, "maxUnavailable: 2") + statefulSet,
		"spec.plugin.config.maxUnavailable has no effect":         configured(rolloutPlugin, "maxUnavailable: 67%") + statefulSet,
		"whose podManagementPolicy OrderedReady":                  configured(templated, "maxUnavailable: 2"),
		`StatefulSet "db" reads ConfigMaps (settings)`:            reading(templated),
		`StatefulSet "other" reads ConfigMaps`:                    listing + statefulSet + reading(otherSet),
		"set spec.plugin.config.restore.configMaps":               rolloutPlugin + reading(statefulSet),
		`restore.configMaps has "setings", but no container`:      configured(listing, "restore: {configMaps: [setings]}") + statefulSet + reading(otherSet),
		`restore.secrets has "settings"`:                          configured(reading(templated), `restore: {configMaps: ["*"], secrets: [settings]}`),
		`StatefulSet "other" has no readiness probe`:              listing + statefulSet + with(otherSet, probe, ""),
		`"other" is not in the file`:                              configured(listing, "restore: {configMaps: [settings]}") + statefulSet,
		"holds no objects":                                        "# nothing\n---\n",
		"are replaced: maxSurge":                                  with(referring, "steps:", "maxSurge: 1, steps:"),
	} {
		output, err := runLint(content)
		assert.NoError(t, err, warning)
		assert.Contains(t, output, warning)
		assert.Equal(t, 1, strings.Count(output, "Warning: "), output)
	}
}

func TestLintRefuses(t *testing.T) {
	for cause, content := range map[string]string{
		`unknown field "spec.strategy.canary.steps[0].setweight"`: with(referring, "setWeight", "setweight"),
		`unknown field "spec.resourcePlugin.workload"`:            with(referring, "workloadRef", "workload"),
		`unknown field "spec.plugin.version"`:                     with(rolloutPlugin, "-plugin}", "-plugin, version: 1}"),
		`spec has the unknown field "replicas"`:                   rolloutPlugin + "  replicas: 3\n",
		`StatefulSet "db": unknown field "spec.partition"`:        referring + statefulSet + "  partition: 1\n",
		"steps.setWeight must be of type int32, not string":       with(referring, "20", "20%"),
		"spec.resourcePlugin is empty":                            header + "  resourcePlugin:\n",
		`did you mean "onAbort"`:                                  configured(referring, "onabort: hold"),
		`spec.resourcePlugin.name is "statefulsets"`:              with(referring, "statefulset", "statefulsets"),
		"named more than once":                                    referring + podSpec,
		"drives an apps/v1 DaemonSet":                             with(referring, "statefulset", "daemonset"),
		"SetWeight needs to be between 0 and 100":                 with(referring, "20", "120"),
		"only manages workloads of its own namespace":             with(rolloutPlugin, "a: {name: db}", "a: {name: db, namespace: a}", "kind: StatefulSet,", "kind: StatefulSet, namespace: b,"),
		"a workload has one Rollout":                              referring + with(plainRef, "a: {name: db}", "a: {name: second}"),
		`Service "peers", which governs the workload`:             with(referring, "stable,", "peers,") + statefulSet,
		`the selector of Service "stable" is "app=web"`:           referring + statefulSet + with(service, "app: db", "app: web"),
		"has no rules using service stable":                       routed("nginx: {stableIngress: web}") + with(ingress, "stable", "other"),
		"invalid HTTP routes":                                     routed("istio: {virtualService: {name: web, routes: [other]}}") + virtualService,
		`StatefulSet "other": unknown field`:                      listing + statefulSet + otherSet + "  partition: 1\n",
		`StatefulSet "other" is also named by "db"`:               listing + with(referring, "name: db", "name: other"),
		"metadata.name is not valid":                              with(referring, "a: {name: db}", "a: {name: DB}"),
		`kind is "rollout"`:                                       with(referring, "kind: Rollout", "kind: rollout"),
		"metadata.name is missing":                                with(referring, "a: {name: db}", "a: {}"),
		`apiVersion is "argoproj.io/v1"`:                          with(referring, "v1alpha1", "v1"),
		"spec.selector: Required value":                           referring + with(ordinary, "  selector: {matchLabels: {app: db}}\n", ""),
		`"apiVersion" appears twice`:                              statefulSet + strings.TrimPrefix(referring, "---\n"),
		"larger than the limit of 10 MiB":                         referring + strings.Repeat("#", 10<<20),
	} {
		_, err := runLint(content)
		assert.ErrorContains(t, err, cause)
	}
}

func TestLintReportsEveryRollout(t *testing.T) {
	_, err := runLint(with(referring, "20", "120") + with(rolloutPlugin, "statefulset-plugin", "other"))
	assert.ErrorContains(t, err, `Rollout "db": spec.strategy.steps[0].setWeight`)
	assert.ErrorContains(t, err, `RolloutPlugin "db": spec.plugin.name is "other"`)
}

func TestLintTakesTheNamespaceFlag(t *testing.T) {
	content := with(referring, "kind: StatefulSet,", "kind: StatefulSet, namespace: prod,")
	_, err := runLint(content, "-n", "prod")
	require.NoError(t, err)
	_, err = runLint(content, "-n", "staging")
	assert.ErrorContains(t, err, `create it in "prod"`)
}
