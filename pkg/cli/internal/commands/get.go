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
	indent := ""
	if row := workloadRow(v.snapshot.Members[0]); row != nil {
		writeRow(table, row...)
		indent = "   "
	}
	numbers := info.Revisions(v.RolloutInfo)
	for i, number := range numbers {
		prefix, below := branch(indent, i == len(numbers)-1)
		v.drawRevision(printer, table, number, prefix, below)
	}
	_ = table.Flush()
	return out.String()
}

func workloadRow(m *live.Member) []string {
	if m.Kind == "" {
		return nil
	}
	status, age := "", ""
	if m.Workload != nil {
		age = info.Age(metav1.ObjectMeta{CreationTimestamp: m.Workload.GetCreationTimestamp()})
	} else if m.Unreadable == nil {
		status = info.IconWarning + " NotFound"
	}
	return []string{"└──" + iconWorkload + " " + m.Name, m.Kind, status, age, "plugin:" + m.Plugin}
}

func (v view) drawRevision(printer *get.GetOptions, w io.Writer, number int, prefix, indent string) {
	label := strconv.Itoa(number)
	if number == 0 {
		label = "unnumbered"
	}
	writeRow(w, prefix+get.IconRevision+" revision:"+label, "", "", "", "")

	var children []func(prefix, below string)
	for _, set := range info.ReplicaSetsByRevision(v.RolloutInfo, number) {
		children = append(children, func(prefix, below string) { v.drawGroup(printer, w, set, prefix, below) })
	}
	for _, experiment := range info.ExperimentsByRevision(v.RolloutInfo, number) {
		children = append(children, func(prefix, below string) { printer.PrintExperimentInfo(w, *experiment, prefix, below) })
	}
	for _, run := range info.AnalysisRunsByRevision(v.RolloutInfo, number) {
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
