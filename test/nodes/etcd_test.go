//go:build linux

package nodes

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestEtcd(t *testing.T) { deployEtcd(harness.New(t)).goThroughReleases() }

func TestEtcdPreset(t *testing.T) { deployEtcd(harness.New(t)).compareWithPlainUpdates() }

func TestEtcdPresetWaits(t *testing.T) {
	deployEtcd(harness.Serial(t), unaware).waitForSlowMembers(slowness{writes: 50, updateCheck: "caught-up"})
}

func deployEtcd(h *harness.H, edits ...func(*corev1.Container)) *workload {
	return deployDatabase(h, "etcd", "etcd", etcd{}, edits...)
}

// etcd drives the JSON gateway, which has bytes in base 64.
type etcd struct{}

// etcdReply has the fields of every reply that is read.
type etcdReply struct {
	Header struct {
		MemberID string `json:"member_id"`
	}
	Leader string
	Kvs    []struct{ Key []byte }
}

func (etcd) post(ctx context.Context, member, path, body string) (reply etcdReply, err error) {
	answer, err := call(ctx, http.MethodPost, "http://"+member+":2379/v3/"+path, body)
	if err == nil {
		err = json.Unmarshal(answer, &reply)
	}
	return reply, err
}

func (e etcd) write(ctx context.Context, member string, number int) error {
	_, err := e.post(ctx, member, "kv/put", fmt.Sprintf(`{"key": %q}`, base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(number)))))
	return err
}

func (e etcd) stored(ctx context.Context, member string) ([]int, error) {
	// A range from a zero byte to a zero byte is every key.
	reply, err := e.post(ctx, member, "kv/range", `{"key": "AA==", "range_end": "AA==", "serializable": true}`)
	numbers := make([]int, len(reply.Kvs))
	for i := 0; i < len(numbers) && err == nil; i++ {
		numbers[i], err = strconv.Atoi(string(reply.Kvs[i].Key))
	}
	return numbers, err
}

func (e etcd) leads(ctx context.Context, member string) bool {
	status, err := e.post(ctx, member, "maintenance/status", "{}")
	return err == nil && status.Leader == status.Header.MemberID
}

func (etcd) isSettled(ctx context.Context, _ string, members []string) bool {
	return !slices.ContainsFunc(members, func(member string) bool {
		_, err := call(ctx, http.MethodGet, "http://"+member+":2379/health", "")
		return err != nil
	})
}

func (e etcd) handOver(ctx context.Context, leader, successor string) error {
	status, err := e.post(ctx, successor, "maintenance/status", "{}")
	if err == nil {
		_, err = e.post(ctx, leader, "maintenance/transfer-leadership", fmt.Sprintf(`{"targetID": %q}`, status.Header.MemberID))
	}
	return err
}
