//go:build linux

package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// These are the example's credentials.
const postgresUser, patroniUser = "postgres:change-me-superuser", "admin:change-me-api"

func TestPatroni(t *testing.T) {
	w := deployPatroni(harness.New(t), func(container *corev1.Container) {
		container.Env = append(container.Env, corev1.EnvVar{Name: "CRASH_AFTER", Value: "20"})
	})
	w.runsFor = 20 * time.Second
	w.goThroughReleases()
}

func TestPatroniPreset(t *testing.T) { deployPatroni(harness.New(t)).compareWithPlainUpdates() }

func TestPatroniPresetWaits(t *testing.T) {
	w := deployPatroni(harness.Serial(t), unaware)
	w.waitForSlowMembers(slowness{
		// That is the preset's 16 kB, and the two loops that Patroni may take to notice.
		writes: 450, updateCheck: "caught-up",
		// The synchronous standby cannot fall behind, since writes wait for it.
		follower: func() (ordinal int) {
			w.database.withLeader(func(ctx context.Context, leader string) error {
				_, err := fmt.Sscanf(new(patroni).streamingBySyncState(ctx, leader)["async"], "patroni-%d", &ordinal)
				return err
			})
			return ordinal
		},
	})
}

func deployPatroni(h *harness.H, edits ...func(*corev1.Container)) *workload {
	h.T.Helper()
	w := deployDatabase(h, "Patroni", "patroni", &patroni{}, edits...)
	w.database.withLeader(func(ctx context.Context, leader string) error {
		connection, err := connectToPostgres(ctx, leader, "read-write")
		if err != nil {
			return err
		}
		_, err = connection.Exec(ctx, "CREATE TABLE IF NOT EXISTS numbers (number int)")
		return errors.Join(err, connection.Close(ctx))
	})
	return w
}

// patroni writes to PostgreSQL, and asks Patroni about roles.
type patroni struct {
	// connection is to the member that took the last write, or nil.
	connection *pgx.Conn
}

func connectToPostgres(ctx context.Context, member, session string) (*pgx.Conn, error) {
	return pgx.Connect(ctx, "postgres://"+postgresUser+"@"+member+"/postgres?sslmode=disable&target_session_attrs="+session)
}

func (p *patroni) write(ctx context.Context, member string, number int) (err error) {
	if p.connection == nil {
		if p.connection, err = connectToPostgres(ctx, member, "read-write"); err != nil {
			return err
		}
	}
	if _, err = p.connection.Exec(ctx, "INSERT INTO numbers VALUES ($1)", number); err != nil {
		err, p.connection = errors.Join(err, p.connection.Close(ctx)), nil
	}
	return err
}

func (*patroni) stored(ctx context.Context, member string) ([]int, error) {
	connection, err := connectToPostgres(ctx, member, "any")
	if err != nil {
		return nil, err
	}
	defer connection.Close(ctx)
	rows, _ := connection.Query(ctx, "SELECT number FROM numbers") // The rows carry the error.
	return pgx.CollectRows(rows, pgx.RowTo[int])
}

func (*patroni) leads(ctx context.Context, member string) bool {
	_, err := call(ctx, http.MethodGet, "http://"+member+":8008/primary", "")
	return err == nil
}

func (*patroni) get(ctx context.Context, member, path string, reply any) error {
	answer, err := call(ctx, http.MethodGet, "http://"+member+":8008"+path, "")
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, reply)
}

// namesByRole has one member for each role that the cluster has filled.
func (p *patroni) namesByRole(ctx context.Context, leader string) (map[string]string, error) {
	var cluster struct{ Members []struct{ Name, Role string } }
	err := p.get(ctx, leader, "/cluster", &cluster)
	names := map[string]string{}
	for _, member := range cluster.Members {
		names[member.Role] = member.Name
	}
	return names, err
}

// streamingBySyncState has PostgreSQL's own view of the replicas, which Patroni's may lag behind after a switchover.
// It is empty if the leader does not answer.
func (p *patroni) streamingBySyncState(ctx context.Context, leader string) map[string]string {
	var status struct {
		Replication []struct {
			Name      string `json:"application_name"`
			State     string `json:"state"`
			SyncState string `json:"sync_state"`
		}
	}
	_ = p.get(ctx, leader, "/patroni", &status)
	names := map[string]string{}
	for _, replica := range status.Replication {
		if replica.State == "streaming" {
			names[replica.SyncState] = replica.Name
		}
	}
	return names
}

func (p *patroni) isSettled(ctx context.Context, leader string, _ []string) bool {
	names, err := p.namesByRole(ctx, leader)
	streaming := p.streamingBySyncState(ctx, leader)
	return err == nil && streaming["async"] != "" && streaming["sync"] != "" && streaming["sync"] == names["sync_standby"]
}

// handOver names no successor, since only the synchronous standby may follow.
func (p *patroni) handOver(ctx context.Context, leader, _ string) error {
	names, err := p.namesByRole(ctx, leader)
	if err == nil {
		_, err = call(ctx, http.MethodPost, "http://"+patroniUser+"@"+leader+":8008/switchover", fmt.Sprintf(`{"leader": %q}`, names["leader"]))
	}
	return err
}
