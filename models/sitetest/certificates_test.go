package sitetest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"gorm.io/gorm"

	"shorthop/internal/seal"
	"shorthop/internal/testkit"
	"shorthop/models/backup"
	"shorthop/models/certificates"
	"shorthop/models/changes"
)

func TestEitherPortAloneGetsACertificate(t *testing.T) {
	t.Parallel()
	sites := map[string]reach{"only80.example.com": {port80: true}, "only443.example.com": {port443: true}}
	for host, open := range sites {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			s := startHTTPSSite(t, host, open)
			s.awaitCertificate(host)
			testkit.Equal(t, "the main host is ready", s.Certificates.MainIsReady(), true)
			testkit.Equal(t, "errors", s.Logged("level=ERROR"), "")
		})
	}
}

func TestACertificateIsReplacedEarlyWhenItsAuthorityAsks(t *testing.T) {
	t.Parallel()
	s := startHTTPSSite(t, "recalled.example.com", bothPorts)
	first := s.awaitCertificate(s.host)
	s.pass(7 * time.Hour)
	testkit.Eventually(t, "the authority was asked", func() bool {
		return s.Count("certificates WHERE due_at > ?", s.Clock.Now()) == 1
	})
	testkit.Equal(t, "orders while all is well", s.authority.Orders.Load(), 1)

	testkit.Must(t, s.authority.Recall(first))
	s.pass(7 * time.Hour)
	testkit.Eventually(t, "it is replaced", func() bool { return !s.awaitCertificate(s.host).Equal(first) })
}

func TestADomainHasItsCertificateOnlyWhileItIsVerified(t *testing.T) {
	t.Parallel()
	const brand = "removed.example.org"
	s := startHTTPSSite(t, "removed.example.com", bothPorts)
	owner := s.User()
	s.DNS.Set(brand, "CNAME", s.host)
	domain, _ := s.verify(owner, brand)
	first := s.awaitCertificate(brand)

	testkit.Must(t, s.Domains.Remove(t.Context(), owner.Actor, domain.ID))
	testkit.Eventually(t, "it is no longer served", func() bool {
		_, handshake := s.served(brand)
		_, copied := os.Stat(filepath.Join(s.Config.DataDir, "certificates", brand))
		return handshake != nil && os.IsNotExist(copied)
	})
	s.verify(owner, brand)
	testkit.Equal(t, "the same certificate is back", s.awaitCertificate(brand).Equal(first), true)
}

// An account is two rows, so another order can meet the first alone, and so can a server that died between them.
func TestAHalfStoredAccountIsReplaced(t *testing.T) {
	t.Parallel()
	const brand = "half.example.org"
	s := startHTTPSSite(t, "half.example.com", bothPorts)
	s.awaitCertificate(s.host)
	testkit.Must(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Exec("DELETE FROM acme_values WHERE name LIKE '%/default.key'").Error
	}))

	s.DNS.Set(brand, "CNAME", s.host)
	s.verify(s.User(), brand)
	s.awaitCertificate(brand)
	testkit.Equal(t, "errors", s.Logged("level=ERROR"), "")
}

func TestAPlainBackupHoldsNoReadableKey(t *testing.T) {
	t.Parallel()
	s := startHTTPSSite(t, "backup.example.com", bothPorts)
	s.awaitCertificate(s.host)
	made, err := s.Backups.Create(t.Context(), backup.Quiet)
	testkit.Must(t, err)
	dump := s.unpack(made)
	for _, text := range []string{`"table":"certificates"`, s.host, "default.key"} {
		testkit.Equal(t, "the backup has "+text, bytes.Contains(dump, []byte(text)), true)
	}

	pair, err := s.Certificates.TLSConfig().GetCertificate(&tls.ClientHelloInfo{ServerName: s.host})
	testkit.Must(t, err)
	key := pair.PrivateKey.(*ecdsa.PrivateKey)
	raw, err := key.Bytes()
	testkit.Must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	testkit.Must(t, err)
	secret, err := os.ReadFile(filepath.Join(s.Config.DataDir, seal.File))
	testkit.Must(t, err)
	for what, content := range map[string][]byte{
		"a key's heading":     []byte("PRIVATE KEY"),
		"the key":             raw,
		"the key in PEM":      []byte(base64.StdEncoding.EncodeToString(der)[:64]),
		"the secret":          bytes.TrimSpace(secret),
		"the secret, encoded": []byte(base64.StdEncoding.EncodeToString(secret)),
	} {
		testkit.Equal(t, "the backup has "+what, bytes.Contains(dump, content), false)
	}
}

func (s *httpsSite) unpack(made backup.Backup) []byte {
	s.t.Helper()
	packed, err := s.Store.ReadFile(s.t.Context(), backup.FolderOf(made.Name)+made.Parts[0].Name)
	testkit.Must(s.t, err)
	reader, err := zstd.NewReader(bytes.NewReader(packed))
	testkit.Must(s.t, err)
	defer reader.Close()
	dump, err := io.ReadAll(reader)
	testkit.Must(s.t, err)
	return dump
}

// servedByNewServer starts a server that has no copies, and returns what its first visitor is served.
func (s *httpsSite) servedByNewServer(host string) *x509.Certificate {
	s.t.Helper()
	parts := s.Certificates.Parts
	parts.DataDir = s.t.TempDir()
	parts.Feed = &changes.Feed{DB: s.DB, Clock: s.Clock}
	joining := certificates.New(parts)
	testkit.Must(s.t, joining.Open())
	var running sync.WaitGroup
	s.t.Cleanup(running.Wait)
	running.Go(func() {
		time.Sleep(100 * time.Millisecond) // the visitor comes first
		joining.Run(s.t.Context(), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	})
	served, err := joining.TLSConfig().GetCertificate(&tls.ClientHelloInfo{ServerName: host})
	testkit.Must(s.t, err)
	return served.Leaf
}

func TestAVisitorWaitsWhileANewServerReadsTheCertificates(t *testing.T) {
	t.Parallel()
	const brand = "joining.example.org"
	s := startHTTPSSite(t, "joining.example.com", bothPorts)
	s.DNS.Set(brand, "CNAME", s.host)
	s.verify(s.User(), brand)
	s.awaitCertificate(s.host)
	shared := s.awaitCertificate(brand)
	testkit.Equal(t, "it is the shared certificate", s.servedByNewServer(brand).Equal(shared), true)
}

func TestANewServerReadsTheCertificatesWhileWritesAreHeldUp(t *testing.T) {
	t.Parallel()
	s := startHTTPSSite(t, "held.example.com", bothPorts)
	shared := s.awaitCertificate(s.host)
	// On SQLite, no other write can begin until this one ends.
	testkit.Must(t, s.DB.Write(t.Context(), func(*gorm.DB) error {
		testkit.Equal(t, "it is the shared certificate", s.servedByNewServer(s.host).Equal(shared), true)
		return nil
	}))
}
