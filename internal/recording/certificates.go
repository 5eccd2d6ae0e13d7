package recording

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"strings"
	"sync"
	"time"
)

// steadyKey signs as RFC 6979 does, so that a certificate always has the same bytes.
type steadyKey struct{ *ecdsa.PrivateKey }

func (k steadyKey) Sign(_ io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	return k.PrivateKey.Sign(nil, digest, opts)
}

// keyFor derives a key from a label. The keys are no secret: only sandboxes trust them.
func keyFor(label string) (steadyKey, error) {
	seed := sha256.Sum256([]byte(label))
	k, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:])
	return steadyKey{k}, err
}

// template is valid at any date that a sandbox's clock may show.
func template(name, serial string) *x509.Certificate {
	sum := sha256.Sum256([]byte(serial))
	return &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(sum[:16]), SubjectKeyId: sum[:20], Subject: pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC), BasicConstraintsValid: true,
	}
}

var authority = sync.OnceValues(func() (tls.Certificate, error) {
	const name = "reprise sandbox authority"
	k, err := keyFor(name)
	if err != nil {
		return tls.Certificate{}, err
	}
	t := template(name, name)
	t.IsCA, t.KeyUsage = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(nil, t, t, k.Public(), k)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: k, Leaf: t}, err
})

// issue makes a certificate for host names and addresses.
func issue(hosts []string) (*tls.Certificate, error) {
	const name = "reprise sandbox host"
	ca, err := authority()
	if err != nil {
		return nil, err
	}
	k, err := keyFor(name)
	if err != nil {
		return nil, err
	}
	t := template(name, strings.Join(hosts, " "))
	t.KeyUsage, t.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			t.IPAddresses = append(t.IPAddresses, ip)
		} else {
			t.DNSNames = append(t.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(nil, t, ca.Leaf, k.Public(), ca.PrivateKey)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: k.PrivateKey}, err
}

func certificatePEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
}

// Authority returns, as PEM, the certificate that a sandbox's programs must trust.
func Authority() ([]byte, error) {
	ca, err := authority()
	if err != nil {
		return nil, err
	}
	return certificatePEM(&ca), nil
}

// Certificate returns, as PEM, a certificate of that authority for some hosts, and its key.
func Certificate(hosts []string) (certificate, key []byte, err error) {
	c, err := issue(hosts)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
	return certificatePEM(c), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}
