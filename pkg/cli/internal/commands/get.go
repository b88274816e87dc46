package commands

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	apiclient "github.com/argoproj/argo-rollouts/pkg/apiclient/rollout"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/cmd/get"
	"github.com/argoproj/argo-rollouts/pkg/kubectl-argo-rollouts/info"
	"github.com/juju/ansiterm"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/api"
	"github.com/argoproj-labs/rollouts-resource-plugin/pkg/cli/internal/live"
)

const redrawInterval = 500 * time.Millisecond

func (c cli) get(call call, rollout *api.Rollout) error {
	noColor, seconds := cmdutil.GetFlagBool(call.Command, "no-color"), cmdutil.GetFlagInt(call.Command, "timeout-seconds")
	if cmdutil.GetFlagBool(call.Command, "watch") {
		return c.watchTree(call.Context(), rollout.Namespace, rollout.Name, noColor, time.Duration(seconds)*time.Second)
	}
	s, err := c.cluster.Reader(rollout.Namespace).Snapshot(call.Context(), rollout.Name)
	if err != nil {
		return err
	}
	_, err = io.WriteString(c.Out, newView(s).render(noColor))
	return err
}

// watchTree redraws until it is interrupted or, if there is one, the timeout passes. Neither is an error.
func (c cli) watchTree(ctx context.Context, namespace, name string, noColor bool, timeout time.Duration) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if timeout > 0 {
		defer time.AfterFunc(timeout, stop).Stop()
	}
	r := c.cluster.Watcher(ctx, namespace)
	screen := get.GetOptions{ArgoRolloutsOptions: *c.ArgoRolloutsOptions}
	shown := ""
	err := wait.PollUntilContextCancel(ctx, redrawInterval, true, func(ctx context.Context) (bool, error) {
		s, err := r.Snapshot(ctx, name)
		if err != nil {
			return false, err
		}
		if frame := newView(s).render(noColor); frame != shown {
			shown = frame
			screen.Clear()
			_, err = io.WriteString(c.Out, frame)
		}
		return false, err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

const iconWorkload = "▤"

// Columns of upstream's tree.
const (
	columnKind = 1
	columnAge  = 3
	columnInfo = 4
)

// render draws upstream's summary, then its tree with a level for the workload.
func (v view) render(noColor bool) string {
	var printed, out strings.Builder
	printer := &get.GetOptions{NoColor: noColor}
	printer.Out = &printed
	printer.PrintRollout(v.RolloutInfo)
	// A blank line ends the summary, and the tree has none.
	out.WriteString(printed.String()[:strings.LastIndex(printed.String(), "\n\n")+1])
	out.WriteString(summaryOfRoles(v.snapshot.Rollout) + "\n")

	table := ansiterm.NewTabWriter(&out, 0, 0, 2, ' ', 0)
	printer.PrintHeader(table)
	writeRow(table, get.IconRollout+" "+v.ObjectMeta.Name, "Rollout", v.Icon+" "+v.Status, info.Age(*v.ObjectMeta), "")
	if members := v.snapshot.Members; live.IsList(v.snapshot.Rollout) {
		v.drawMembers(printer, table)
	} else if members[0].Kind == "" {
		v.drawRevisions(printer, table, v.RolloutInfo, "")
	} else {
		prefix, below := branch("", true)
		writeRow(table, workloadRow(members[0], prefix)...)
		v.drawRevisions(printer, table, v.RolloutInfo, below)
	}
	_ = table.Flush()
	return out.String()
}

// drawMembers has each member's revisions below it, and then the analyses and experiments, which they all share.
func (v view) drawMembers(printer *get.GetOptions, w io.Writer) {
	shared := &apiclient.RolloutInfo{Experiments: v.Experiments, AnalysisRuns: v.AnalysisRuns}
	for i, m := range v.snapshot.Members {
		own := &apiclient.RolloutInfo{ReplicaSets: slices.DeleteFunc(slices.Clone(v.ReplicaSets), func(set *apiclient.ReplicaSetInfo) bool {
			return v.groups[set.ObjectMeta.UID].member != m
		})}
		prefix, below := branch("", i == len(v.snapshot.Members)-1 && len(info.Revisions(shared)) == 0)
		writeRow(w, workloadRow(m, prefix)...)
		v.drawRevisions(printer, w, own, below)
	}
	v.drawRevisions(printer, w, shared, "")
}

func workloadRow(m *live.Member, prefix string) []string {
	status, age := "", ""
	if m.Workload != nil {
		age = info.Age(metav1.ObjectMeta{CreationTimestamp: m.Workload.GetCreationTimestamp()})
	}
	switch {
	case m.Workload == nil && m.Unreadable == nil:
		status = info.IconWarning + " NotFound"
	case m.NotAdopted:
		status = info.IconWarning + " NotAdopted"
	}
	return []string{prefix + iconWorkload + " " + m.Name, m.Kind, status, age, "plugin:" + m.Plugin}
}

func (v view) drawRevisions(printer *get.GetOptions, w io.Writer, shown *apiclient.RolloutInfo, indent string) {
	numbers := info.Revisions(shown)
	for i, number := range numbers {
		prefix, below := branch(indent, i == len(numbers)-1)
		v.drawRevision(printer, w, shown, number, prefix, below)
	}
}

func (v view) drawRevision(printer *get.GetOptions, w io.Writer, shown *apiclient.RolloutInfo, number int, prefix, indent string) {
	label := strconv.Itoa(number)
	if number == 0 {
		label = "unnumbered"
	}
	writeRow(w, prefix+get.IconRevision+" revision:"+label, "", "", "", "")

	var children []func(prefix, below string)
	for _, set := range info.ReplicaSetsByRevision(shown, number) {
		children = append(children, func(prefix, below string) { v.drawGroup(printer, w, set, prefix, below) })
	}
	for _, experiment := range info.ExperimentsByRevision(shown, number) {
		children = append(children, func(prefix, below string) { printer.PrintExperimentInfo(w, *experiment, prefix, below) })
	}
	for _, run := range info.AnalysisRunsByRevision(shown, number) {
		children = append(children, func(prefix, below string) { printer.PrintAnalysisRunInfo(w, *run, prefix, below) })
	}
	for i, draw := range children {
		draw(branch(indent, i == len(children)-1))
	}
}

// drawGroup has upstream draw a ReplicaSet and its pods, and corrects the first row.
func (v view) drawGroup(printer *get.GetOptions, w io.Writer, set *apiclient.ReplicaSetInfo, prefix, indent string) {
	var drawn strings.Builder
	printer.PrintReplicaSetInfo(&drawn, *set, prefix, indent)
	first, podRows, _ := strings.Cut(drawn.String(), "\n")
	cells := strings.Split(first, "\t")
	g := v.groups[set.ObjectMeta.UID]
	cells[columnKind] = g.Kind
	if g.Created.IsZero() {
		cells[columnAge] = ""
	}
	notes := append([]string{cells[columnInfo]}, set.Images...)
	cells[columnInfo] = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), " ")
	writeRow(w, cells...)
	_, _ = io.WriteString(w, podRows)
}

// branch returns what goes before a row, and before the rows below it.
func branch(indent string, last bool) (prefix, below string) {
	if last {
		return indent + "└──", indent + "   "
	}
	return indent + "├──", indent + "│  "
}

func writeRow(w io.Writer, cells ...string) {
	_, _ = fmt.Fprintln(w, strings.Join(cells, "\t"))
}
