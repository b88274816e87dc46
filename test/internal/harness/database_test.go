package harness_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/database"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/harness"
)

func TestSimulatedDatabase(t *testing.T) {
	h := harness.New(t)
	db := h.Database()
	h.StatefulSet("db", 2, harness.WithDatabase)
	ip := h.Pod("db-1").Status.PodIP
	require.True(t, netip.MustParseAddr(ip).IsLoopback())
	address := func(port int) string { return net.JoinHostPort(ip, strconv.Itoa(port)) }
	ask := func(connection net.Conn, err error) string {
		require.NoError(t, err)
		defer connection.Close()
		fmt.Fprint(connection, "INFO\r\nQUIT\r\n")
		reply, err := io.ReadAll(connection)
		require.NoError(t, err)
		return string(reply)
	}

	db.Lag("db-1:v1")
	assert.Contains(t, ask(net.Dial("tcp", address(database.TextPort))), "role:replica\r\nlag:5000")

	mend := db.CutOff("db-1")
	_, err := net.Dial("tcp", address(database.TextPort))
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	mend()

	h.DeletePod("db-0")
	h.Eventually(func() error { return harness.Equal("story", fmt.Sprint(db.Story()), "[stop db-0:v1 failover db-1:v1]") })

	credentials, serveErr := db.ServeTLS("db.example.test")
	pair, pairErr := tls.X509KeyPair([]byte(credentials["tls.crt"]), []byte(credentials["tls.key"]))
	require.NoError(t, errors.Join(serveErr, pairErr))
	config := &tls.Config{ServerName: "db.example.test", Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(credentials["ca.crt"]))
	assert.Contains(t, ask(tls.Dial("tcp", address(database.TextTLSPort), config)), "role:primary")
}
