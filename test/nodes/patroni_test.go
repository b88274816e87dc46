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

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestPatroni(t *testing.T) {
	w := deployDatabase(harness.New(t), "Patroni", "patroni", 3, &patroni{}, 5432, 8008)
	w.runsFor = 20 * time.Second // As in its manifest.
	w.goThroughReleases()
}

// patroni writes to PostgreSQL, and asks Patroni about roles.
type patroni struct {
	// connection is to the member that took the last write, or nil.
	connection *pgx.Conn
}

func connectToPrimary(ctx context.Context, member string) (*pgx.Conn, error) {
	return pgx.Connect(ctx, "postgres://postgres@"+member+"/postgres?sslmode=disable&target_session_attrs=read-write")
}

func (p *patroni) write(ctx context.Context, member string, number int) (err error) {
	if p.connection == nil {
		if p.connection, err = connectToPrimary(ctx, member); err != nil {
			return err
		}
	}
	if _, err = p.connection.Exec(ctx, "INSERT INTO numbers VALUES ($1)", number); err != nil {
		err, p.connection = errors.Join(err, p.connection.Close(ctx)), nil
	}
	return err
}

func (*patroni) stored(ctx context.Context, member string) ([]int, error) {
	connection, err := connectToPrimary(ctx, member)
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

// namesByRole has one member for each role that the cluster has filled.
func (*patroni) namesByRole(ctx context.Context, leader string) (map[string]string, error) {
	var cluster struct{ Members []struct{ Name, Role string } }
	answer, err := call(ctx, http.MethodGet, "http://"+leader+":8008/cluster", "")
	if err == nil {
		err = json.Unmarshal(answer, &cluster)
	}
	names := map[string]string{}
	for _, member := range cluster.Members {
		names[member.Role] = member.Name
	}
	return names, err
}

func (p *patroni) hasSuccessor(ctx context.Context, leader string) bool {
	names, err := p.namesByRole(ctx, leader)
	return err == nil && names["sync_standby"] != ""
}

// handOver names no successor, since only the synchronous standby may follow.
func (p *patroni) handOver(ctx context.Context, leader, _ string) error {
	names, err := p.namesByRole(ctx, leader)
	if err == nil {
		_, err = call(ctx, http.MethodPost, "http://"+leader+":8008/switchover", fmt.Sprintf(`{"leader": %q}`, names["leader"]))
	}
	return err
}
