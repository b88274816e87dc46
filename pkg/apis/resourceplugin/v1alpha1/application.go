package v1alpha1

import "k8s.io/apimachinery/pkg/util/intstr"

// Application says how to ask the program in the pods about roles and health, and what to tell it around each pod.
type Application struct {
	// Preset is etcd, patroni or redis, and fills in the other fields. One that is given overrides the preset's.
	// Checks and actions are matched by name, and an empty list removes the preset's.
	Preset string `json:"preset,omitempty"`
	// Connection has what all http and tcp calls share.
	Connection *Connection `json:"connection,omitempty"`
	// Leader tells leaders from followers. Leaders are taken last.
	Leader *Leader `json:"leader,omitempty"`
	// Checks must hold on every other pod before a healthy pod is taken, and on all pods before a step ends.
	Checks []Check `json:"checks,omitzero"`
	// Handover is sent to a leader before it is taken. The update then waits until that pod has lost the role.
	Handover *Handover `json:"handover,omitempty"`
	// Before are sent to a healthy pod, in order, before it is taken.
	Before []Action `json:"before,omitzero"`
	// After are sent, in order, to the pod that has taken its place, or to the same pod if it was not taken after all.
	After []Action `json:"after,omitzero"`
}

// Connection has what all http and tcp calls share.
type Connection struct {
	// Port is for each call that names none. A preset sets it to its program's usual port.
	Port *intstr.IntOrString `json:"port,omitempty"`
	// SecretName names a Secret in the same namespace, which must have the label
	// resourceplugin.argoproj.io/application-secret: "true". Its keys can be used as {{secret.<key>}}.
	SecretName string `json:"secretName,omitempty"`
	// TLS encrypts the calls. It trusts the Secret's ca.crt, and presents its tls.crt and tls.key if it has them.
	TLS *TLS `json:"tls,omitempty"`
	// Headers are added to every http call.
	Headers map[string]string `json:"headers,omitempty"`
	// BasicAuth is added to every http call.
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`
	// SendFirst goes before the text of every tcp call, as in "AUTH {{secret.password}}\r\n".
	SendFirst string `json:"sendFirst,omitempty"`
}

// TLS says how a pod's certificate is verified.
type TLS struct {
	// ServerName is the name that the certificate must have. It may use {{pod.name}}. The default is the pod's address.
	ServerName string `json:"serverName,omitempty"`
	// Ports limits TLS to the calls to these ports. The default is all of them.
	Ports []int32 `json:"ports,omitempty"`
}

// BasicAuth is a user and password for http calls.
type BasicAuth struct {
	// Username is a name or a template, such as {{secret.username}}.
	Username string `json:"username,omitempty"`
	// Password is a template, such as {{secret.password}}.
	Password string `json:"password,omitempty"`
}

// Call is a probe or an action. It has one of HTTP, TCP and Analysis.
type Call struct {
	// HTTP sends a request to the pod. The result is the reply's JSON, or else its text.
	HTTP *HTTPCall `json:"http,omitempty"`
	// TCP sends text to the pod. The result is the reply's text.
	TCP *TCPCall `json:"tcp,omitempty"`
	// Analysis starts an AnalysisRun, which must end as Successful.
	Analysis *AnalysisCall `json:"analysis,omitempty"`
	// Condition is an expression over "result", as in an AnalysisTemplate. Without one, any 2xx or tcp reply will do.
	Condition string `json:"condition,omitempty"`
	// Timeout is the longest that this may delay a pod during an abort, such as 90s. The default is 5m.
	Timeout string `json:"timeout,omitempty"`
}

// HTTPCall is a request to a pod's own address. Redirects are not followed.
type HTTPCall struct {
	// Method is GET by default, or POST if there is a body.
	Method string `json:"method,omitempty"`
	// Port is the number or name of a port that the pod declares.
	Port *intstr.IntOrString `json:"port,omitempty"`
	// Path starts with "/", and may have a query and templates.
	Path string `json:"path,omitempty"`
	// Headers may have templates in their values.
	Headers map[string]string `json:"headers,omitempty"`
	// JSON is the body. Its strings may have templates.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	JSON Object `json:"json,omitzero"`
}

// TCPCall is an exchange of text with a pod. The reply ends when the pod closes the connection or falls silent.
type TCPCall struct {
	// Port is the number or name of a port that the pod declares.
	Port *intstr.IntOrString `json:"port,omitempty"`
	// Send is the text, with its line ends. It may have templates.
	Send string `json:"send,omitempty"`
}

// AnalysisCall runs an AnalysisTemplate. That gets the arguments pod-name and pod-address if it declares them, and in
// a handover also successor-name and successor-address.
type AnalysisCall struct {
	// TemplateName names the AnalysisTemplate.
	TemplateName string `json:"templateName,omitempty"`
	// ClusterScope says that it is a ClusterAnalysisTemplate.
	ClusterScope bool `json:"clusterScope,omitempty"`
	// Args are further arguments.
	Args []Argument `json:"args,omitempty"`
}

// Argument is an argument of an AnalysisTemplate.
type Argument struct {
	// Name is one that the template declares.
	// +required
	Name string `json:"name"`
	// Value may use the name and address of pod and successor.
	Value string `json:"value,omitempty"`
}

// Leader tells leaders from followers, by a call or by labels. A pod that is not ready is no leader.
type Leader struct {
	Call `json:",inline"`
	// MatchLabels are the labels that only a leader has.
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
}

// Check is a probe that must pass between pods.
type Check struct {
	// Name is shown while the check does not hold.
	// +required
	Name string `json:"name"`
	Call `json:",inline"`
	// For is how long the check must have held, such as 10s.
	For string `json:"for,omitempty"`
	// Pods is all (the default), followers, leaders, or once, which asks one pod on behalf of all.
	Pods CheckScope `json:"pods,omitempty"`
}

// CheckScope says which pods a check is for.
type CheckScope string

// The values of a check's pods.
const (
	CheckAll       CheckScope = "all"
	CheckFollowers CheckScope = "followers"
	CheckLeaders   CheckScope = "leaders"
	CheckOnce      CheckScope = "once"
)

// Handover is the action that makes a leader step down. It is repeated while the pod leads.
type Handover struct {
	Call `json:",inline"`
	// OnTimeout is what an update does if the pod still leads after the timeout: wait (the default), proceed or abort.
	OnTimeout TimeoutPolicy `json:"onTimeout,omitempty"`
}

// TimeoutPolicy says what follows a handover that has timed out.
type TimeoutPolicy string

// The values of a handover's onTimeout.
const (
	OnTimeoutWait    TimeoutPolicy = "wait"
	OnTimeoutProceed TimeoutPolicy = "proceed"
	OnTimeoutAbort   TimeoutPolicy = "abort"
)

// Action is a call that is repeated until it succeeds. It may be sent again after that, so it must be safe to repeat.
type Action struct {
	// Name is shown while the action has not succeeded.
	// +required
	Name string `json:"name"`
	Call `json:",inline"`
}
