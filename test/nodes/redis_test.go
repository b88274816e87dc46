//go:build linux

package nodes

import (
	"context"
	"strings"
	"testing"

	"github.com/gomodule/redigo/redis"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestRedis(t *testing.T) {
	deployDatabase(harness.New(t), "Redis", "redis", 2, redisPair{}, 6379).goThroughReleases()
}

// redisPair is a primary and its replica.
type redisPair struct{}

func (redisPair) do(ctx context.Context, member, command string, args ...any) (any, error) {
	connection, err := redis.DialContext(ctx, "tcp", member+":6379")
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return redis.DoContext(connection, ctx, command, args...)
}

func (r redisPair) write(ctx context.Context, member string, number int) error {
	_, err := r.do(ctx, member, "SADD", "numbers", number)
	return err
}

func (r redisPair) stored(ctx context.Context, member string) ([]int, error) {
	return redis.Ints(r.do(ctx, member, "SMEMBERS", "numbers"))
}

func (r redisPair) leads(ctx context.Context, member string) bool {
	info, err := redis.String(r.do(ctx, member, "INFO", "replication"))
	return err == nil && strings.Contains(info, "role:master")
}

func (r redisPair) hasSuccessor(ctx context.Context, leader string) bool {
	info, err := redis.String(r.do(ctx, leader, "INFO", "replication"))
	return err == nil && strings.Contains(info, "state=online")
}

func (r redisPair) handOver(ctx context.Context, leader, _ string) error {
	_, err := r.do(ctx, leader, "FAILOVER")
	return err
}
