package database

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Credentials are what a client needs, in PEM and under the keys of a TLS Secret.
type Credentials map[string]string

// ServeTLS gives the members a new certificate for these names, and has them ask for a client's. Until then every
// handshake fails.
func (d *Database) ServeTLS(names ...string) (Credentials, error) {
	server, serverKey, serverErr := selfSigned(names...)
	client, clientKey, clientErr := selfSigned("client")
	pair, pairErr := tls.X509KeyPair(server, serverKey)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(client)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.tls = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	return Credentials{"ca.crt": string(server), "tls.crt": string(client), "tls.key": string(clientKey)}, errors.Join(serverErr, clientErr, pairErr)
}

func (d *Database) tlsConfig(*tls.ClientHelloInfo) (*tls.Config, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.tls, nil
}

func selfSigned(names ...string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: names, NotAfter: time.Now().Add(24 * time.Hour)}
	template.Subject.CommonName = names[0]
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), key, errors.Join(signErr, keyErr)
}
