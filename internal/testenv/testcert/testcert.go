// Package testcert makes a certificate authority, and certificates for a server on loopback and its client.
package testcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"plumbline/internal/tlsfiles"
)

// Set is the files of both sides. They name the same CA, and the keys are in PKCS #8 form.
type Set struct {
	Server, Client tlsfiles.Files
}

// New writes a set that lasts as long as the test.
func New(tb testing.TB) Set {
	tb.Helper()
	set, err := Write(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	return set
}

// Write puts a set with a new authority into dir. The server's names are 127.0.0.1 and localhost.
func Write(dir string) (Set, error) {
	authority, err := issue(dir, "authority", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	if err != nil {
		return Set{}, err
	}
	server, err := issue(dir, "server", &x509.Certificate{DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, authority)
	if err != nil {
		return Set{}, err
	}
	client, err := issue(dir, "client", &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, authority)
	if err != nil {
		return Set{}, err
	}
	server.files.CA, client.files.CA = authority.files.Cert, authority.files.Cert
	return Set{Server: server.files, Client: client.files}, nil
}

type identity struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	files       tlsfiles.Files
}

// issue completes and signs a certificate. Without an issuer it signs itself.
func issue(dir, name string, template *x509.Certificate, issuer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.Subject = pkix.Name{CommonName: name}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	made := &identity{template, key, tlsfiles.Files{Cert: filepath.Join(dir, name+".pem"), Key: filepath.Join(dir, name+".key")}}
	if issuer == nil {
		issuer = made
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return made, errors.Join(
		os.WriteFile(made.files.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
		os.WriteFile(made.files.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600),
	)
}
