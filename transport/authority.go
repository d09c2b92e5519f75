package transport

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"github.com/scoria-sched/scoria/scheduler/model"
)

// masterName is the name in every master's certificate. Agents trust the
// cluster's authority, not an address, so a master may move.
const masterName = "master.scoria.invalid"

// Authority is a cluster's root of trust: it signs the master's certificate and
// the hosts' tokens.
type Authority struct {
	certificate *x509.Certificate
	key         ed25519.PrivateKey
}

// NewAuthority makes an authority for a new cluster.
func NewAuthority() (*Authority, error) {
	public, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := certificateTemplate("Scoria cluster authority")
	template.IsCA = true
	template.BasicConstraintsValid = true
	template.KeyUsage = x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &Authority{certificate, key}, err
}

// certificateTemplate is valid at any time, so that neither a host's wrong clock
// nor a forgotten renewal can stop a cluster.
func certificateTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
}

// MarshalText returns the certificate and its secret key as PEM.
func (a *Authority) MarshalText() ([]byte, error) {
	key, err := x509.MarshalPKCS8PrivateKey(a.key)
	if err != nil {
		return nil, err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
	return append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), nil
}

// UnmarshalText undoes MarshalText.
func (a *Authority) UnmarshalText(text []byte) error {
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return err
	}
	key, ok := pair.PrivateKey.(ed25519.PrivateKey)
	if !ok {
		return errors.New("the key is not Ed25519")
	}
	a.certificate = pair.Leaf
	a.key = key
	return nil
}

// Issue returns the token of an identity. It is good while a Server admits its serial.
func (a *Authority) Issue(identity Identity) Token {
	return Token{identity: identity, secret: a.sign(identity), authority: sha256.Sum256(a.certificate.Raw)}
}

// ownSerial is that of an agent in a master's own process.
const ownSerial model.Serial = "own"

// IssueOwn returns a token that every Server admits, for an agent in the process of a master. It cannot be revoked, so
// it must never be written down.
func (a *Authority) IssueOwn(host model.HostName, onlyUser model.UserName) Token {
	return a.Issue(Identity{Host: host, OnlyUser: onlyUser, Serial: ownSerial})
}

func (a *Authority) sign(identity Identity) []byte {
	mac := hmac.New(sha256.New, a.key.Seed())
	mac.Write([]byte("host token\x00" + identity.claim()))
	return mac.Sum(nil)
}

// newCertificate makes a master's, with a key of its own.
func (a *Authority) newCertificate() (tls.Certificate, error) {
	public, key, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := certificateTemplate(masterName)
	template.DNSNames = []string{masterName}
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, public, a.key)
	return tls.Certificate{Certificate: [][]byte{der, a.certificate.Raw}, PrivateKey: key}, err
}

func (a *Authority) serverTLS() (*tls.Config, error) {
	certificate, err := a.newCertificate()
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}, err
}

// PeerTLS is for either end of a connection between masters. Each must show a certificate of this
// authority's, which no host has.
func (a *Authority) PeerTLS() (*tls.Config, error) {
	config, err := a.serverTLS()
	roots := x509.NewCertPool()
	roots.AddCert(a.certificate)
	config.RootCAs = roots
	config.ServerName = masterName
	config.ClientCAs = roots
	config.ClientAuth = tls.RequireAndVerifyClientCert
	return config, err
}

// errOtherCluster is why a token's holder refuses a master.
var errOtherCluster = errors.New("the master is not of the cluster that issued this token")

// pinnedTLS accepts only a master whose certificate the pinned authority signed.
func pinnedTLS(pin [sha256.Size]byte) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// The usual check needs the authority's certificate, and a token holds
		// only its digest. VerifyConnection does the same check with that.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if len(chain) != 2 || sha256.Sum256(chain[1].Raw) != pin {
				return errOtherCluster
			}
			roots := x509.NewCertPool()
			roots.AddCert(chain[1])
			if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: masterName}); err != nil {
				return fmt.Errorf("%w: %w", errOtherCluster, err)
			}
			return nil
		},
	}
}
