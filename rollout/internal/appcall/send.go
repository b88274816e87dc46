package appcall

// This file makes one call and judges its reply. A reply may have anything in it, and so may a library's error about
// one. So no text from either is passed on: every problem is put in our own words.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/argoproj/argo-rollouts/utils/evaluate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/argoproj-labs/rollouts-resource-plugin/internal/application"
	"github.com/argoproj-labs/rollouts-resource-plugin/internal/panics"
	pluginapi "github.com/argoproj-labs/rollouts-resource-plugin/pkg/apis/resourceplugin/v1alpha1"
	"github.com/argoproj-labs/rollouts-resource-plugin/rollout/internal/pass"
)

const probeTimeout, actionTimeout = 3 * time.Second, 10 * time.Second

// sender makes the calls of one spec.
type sender struct {
	kube       kubernetes.Interface
	namespace  string
	connection *pluginapi.Connection

	mu     sync.Mutex
	secret cachedSecret
}

// reply has the status 0 for a tcp call.
type reply struct {
	status int
	body   []byte
}

func (s *sender) send(ctx context.Context, call pass.Call) (reading pass.Reading) {
	if panics.Catch(func() error {
		if answer, err := s.exchange(ctx, call); err != nil {
			reading = pass.Reading{Verdict: pass.Unreadable, Problem: err.Error()}
		} else {
			reading = judge(call, answer)
		}
		return nil
	}) != nil {
		reading = pass.Reading{Verdict: pass.Unreadable, Problem: "its reply could not be handled"}
	}
	reading.Round = call.Round
	return reading
}

func (s *sender) exchange(ctx context.Context, call pass.Call) (reply, error) {
	port, err := application.DeclaredPort(&call.Target.Spec, *application.Port(call.Call, s.connection))
	if err != nil {
		return reply{}, err
	}
	secret, err := s.readSecret(ctx)
	if err != nil {
		return reply{}, err
	}
	timeout := probeTimeout
	if call.Purpose == pass.Acts || call.Purpose == pass.HandsOver {
		timeout = actionTimeout
		if err := s.confirmTarget(ctx, call); err != nil {
			return reply{}, err
		}
	}
	lookup := lookupFor(call, secret)
	to := endpoint{address: net.JoinHostPort(call.Target.Status.PodIP, strconv.Itoa(int(port))), port: port, timeout: timeout}
	if to.tls, err = tlsFor(s.connection.TLS, port, call.Target.Status.PodIP, secret, lookup); err != nil {
		return reply{}, err
	}
	if call.TCP != nil {
		text, err := application.ExpandSend(s.connection.SendFirst+call.TCP.Send, lookup)
		if err != nil {
			return reply{}, err
		}
		return to.exchangeText(ctx, text, text != "" || call.Condition != "")
	}
	request, err := buildRequest(to.address, call.HTTP, s.connection, lookup)
	if err != nil {
		return reply{}, err
	}
	return to.exchangeHTTP(ctx, request)
}

// confirmTarget asks the API server, because by now another pod may have the address that the cache gave.
func (s *sender) confirmTarget(ctx context.Context, call pass.Call) error {
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	live, err := s.kube.CoreV1().Pods(s.namespace).Get(ctx, call.Target.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("it could not be looked up: %w", err)
	}
	if live.UID != call.Target.UID || live.Status.PodIP != call.Target.Status.PodIP || live.DeletionTimestamp != nil {
		return errors.New("it is being replaced")
	}
	return nil
}

func lookupFor(call pass.Call, secret map[string][]byte) application.Lookup {
	return func(name string) (string, error) {
		subject, field, _ := strings.Cut(name, ".")
		if subject != "secret" {
			return call.Lookup(name)
		}
		value, found := secret[field]
		if !found {
			return "", fmt.Errorf("the Secret has no key %q", field)
		}
		// A Secret that is made from a file usually ends in a line break that is no part of the password.
		return strings.TrimRight(string(value), "\r\n"), nil
	}
}

func judge(call pass.Call, answer reply) pass.Reading {
	reading := pass.Reading{Verdict: pass.Passed}
	if call.Purpose == pass.AsksRole {
		reading.Result = answer.body
	}
	if answer.status != 0 && answer.status/100 != 2 {
		reading.Verdict, reading.Problem = pass.Failed, fmt.Sprintf("it answered with HTTP status %d", answer.status)
		// Without a condition, an error status is how a program such as Patroni says no. These ones say nothing.
		if isNoAnswer := answer.status/100 == 3 || answer.status == http.StatusUnauthorized || answer.status == http.StatusForbidden; isNoAnswer || call.Condition != "" {
			reading.Verdict = pass.Unreadable
		}
		if answer.status/100 == 3 {
			reading.Problem += ", and redirects are not followed"
		}
		return reading
	}
	if call.Condition == "" {
		return reading
	}
	condition, err := application.Expand(call.Condition, call.Lookup)
	if err != nil {
		return pass.Reading{Verdict: pass.Unreadable, Problem: err.Error()}
	}
	var result any
	if call.TCP != nil || json.Unmarshal(answer.body, &result) != nil {
		result = string(answer.body)
	}
	switch holds, err := evaluate.EvalCondition(result, condition); {
	case err != nil:
		reading.Verdict, reading.Problem = pass.Unreadable, "the condition cannot be evaluated on its reply"
	case !holds:
		reading.Verdict, reading.Problem = pass.Failed, "the condition is false"
	}
	return reading
}
