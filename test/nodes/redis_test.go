//go:build linux

package nodes

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/gomodule/redigo/redis"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

// redisPassword is the example's.
const redisPassword = "change-me"

func TestRedis(t *testing.T) { deployRedis(harness.New(t)).goThroughReleases() }

func TestRedisPreset(t *testing.T) { deployRedis(harness.New(t)).compareWithPlainUpdates() }

// In the update the slow replica has its link, and lags. In the abort it has restarted, and is still empty.
func TestRedisPresetWaits(t *testing.T) {
	w := deployRedis(harness.Serial(t), unaware)
	// A copy of this takes minutes over the slow link.
	ballast := make([]byte, 1<<20)
	_, _ = rand.Read(ballast) // It never fails.
	w.database.withLeader(func(ctx context.Context, leader string) error {
		_, err := redisServers{}.do(ctx, leader, "SET", "ballast", ballast)
		return err
	})
	w.waitForSlowMembers(slowness{writes: 50, updateCheck: "replicas-keep-up"})
}

func deployRedis(h *harness.H, edits ...func(*corev1.Container)) *workload {
	return deployDatabase(h, "Redis", "redis", redisServers{}, edits...)
}

// redisServers are a primary and its replicas.
type redisServers struct{}

func (redisServers) do(ctx context.Context, member, command string, args ...any) (any, error) {
	connection, err := redis.DialContext(ctx, "tcp", member+":6379", redis.DialPassword(redisPassword))
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return redis.DoContext(connection, ctx, command, args...)
}

func (r redisServers) write(ctx context.Context, member string, number int) error {
	_, err := r.do(ctx, member, "SADD", "numbers", number)
	return err
}

func (r redisServers) stored(ctx context.Context, member string) ([]int, error) {
	return redis.Ints(r.do(ctx, member, "SMEMBERS", "numbers"))
}

// replication is empty for a member that does not answer.
func (r redisServers) replication(ctx context.Context, member string) string {
	info, _ := redis.String(r.do(ctx, member, "INFO", "replication"))
	return info
}

func (r redisServers) leads(ctx context.Context, member string) bool {
	return strings.Contains(r.replication(ctx, member), "role:master")
}

// isSettled also points the replicas at the leader, since a handover leaves one of them following the former primary.
func (r redisServers) isSettled(ctx context.Context, leader string, members []string) bool {
	info := r.replication(ctx, leader)
	if !strings.Contains(info, "role:master") || !strings.Contains(info, "no-failover") {
		return false
	}
	if strings.Count(info, "state=online") == len(members)-1 {
		return true
	}
	for _, member := range members {
		if member != leader {
			_, _ = r.do(ctx, member, "REPLICAOF", leader, 6379) // The caller asks again.
		}
	}
	return false
}

// handOver names the successor by its pod's address, which is the one that the leader knows.
func (r redisServers) handOver(ctx context.Context, leader, successor string) error {
	client, err := redis.String(r.do(ctx, successor, "CLIENT", "INFO"))
	if err == nil {
		_, local, _ := strings.Cut(client, "laddr=")
		address, _, _ := strings.Cut(local, ":")
		_, err = r.do(ctx, leader, "FAILOVER", "TO", address, 6379)
	}
	return err
}
